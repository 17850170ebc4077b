#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <type_traits>
#include <vector>

namespace admb {

/// A checksummed file in which one run leaves its state for another. A type lists its members once, for both
/// directions, in `void store(Archive& archive) { archive(a, b); }`.
class Archive {
 public:
  /// Writes whole or not at all. `kind` says what the file holds, and must change when its layout does.
  template <class T>
  static void save(const std::filesystem::path& file, const std::string& kind, T& item) {
    Archive archive;
    archive(item);
    archive.write(file, kind);
  }

  /// Throws, with `hint`, if the file is missing, damaged or of another kind.
  template <class T>
  [[nodiscard]] static T load(const std::filesystem::path& file, const std::string& kind, const std::string& hint) {
    Archive archive;
    archive.read(file, kind, hint);
    T item{};
    archive(item);
    return item;
  }

  [[nodiscard]] bool is_loading() const { return is_loading_; }

  /// Takes numbers, strings, vectors, Eigen's dense types, and whatever has store().
  template <class... T>
  void operator()(T&... items) {
    (one(items), ...);
  }

 private:
  template <class T>
  void one(T& item) {
    if constexpr (requires { item.store(*this); }) {
      item.store(*this);
    } else if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
      transfer(&item, sizeof item);
    } else if constexpr (requires { item.cols(); }) {
      std::int64_t rows = item.rows(), columns = item.cols();
      (*this)(rows, columns);
      item.resize(rows, columns);
      transfer(item.data(), item.size() * sizeof(double));
    } else {
      std::uint64_t size = item.size();
      one(size);
      item.resize(size);
      if constexpr (std::is_arithmetic_v<typename T::value_type>) {
        transfer(item.data(), size * sizeof(typename T::value_type));
      } else {
        for (auto& each : item) one(each);
      }
    }
  }

  void transfer(void* item, std::size_t size);
  void write(const std::filesystem::path& file, const std::string& kind) const;
  void read(const std::filesystem::path& file, const std::string& kind, const std::string& hint);

  std::string bytes_;
  std::size_t next_ = 0;
  bool is_loading_ = false;
};

}  // namespace admb
