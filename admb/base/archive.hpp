#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace admb {

/// The FNV-1a hash of these bytes, after those that gave `so_far`.
[[nodiscard]] std::uint64_t checksum(std::string_view bytes, std::uint64_t so_far = 0xCBF29CE484222325);

/// A checksummed file in which one run leaves its state for another. A type lists its members once, for both
/// directions, in `void store(Archive& archive) { archive(a, b); }`.
class Archive {
 public:
  /// Writes whole or not at all. `kind` says what the file holds, and ends in a version that rises when its layout
  /// changes: "chain 2".
  template <class T>
  static void save(const std::filesystem::path& file, const std::string& kind, T& item) {
    Archive archive(kind);
    archive(item);
    archive.write(file, kind);
  }

  /// Reads that version or an earlier one. Throws, with `hint`, if the file is missing, damaged or of another kind.
  template <class T>
  [[nodiscard]] static T load(const std::filesystem::path& file, const std::string& kind, const std::string& hint) {
    Archive archive(kind);
    archive.read(file, kind, hint);
    T item{};
    archive(item);
    return item;
  }

  [[nodiscard]] bool is_loading() const { return is_loading_; }
  /// Of the file that is being read or written; 0 if its kind has none.
  [[nodiscard]] int version() const { return version_; }

  /// Takes numbers, strings, vectors, Eigen's dense types, and whatever has store().
  template <class... T>
  void operator()(T&... items) {
    (one(items), ...);
  }

 private:
  explicit Archive(const std::string& kind);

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
  int version_ = 0;
  bool is_loading_ = false;
};

}  // namespace admb
