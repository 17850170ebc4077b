#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace admb {

class Value;

/// Values by name, which take the place of a model's data file. The stream that stands for them is never open: a
/// declaration that would read from it asks the list instead. Each question throws if the list lacks the name, or holds
/// another kind or shape under it.
class DataList {
 public:
  /// The file name of that stream.
  static constexpr const char* stream_name = "(the data list)";

  /// The list that a stream of this name stands for; null for a real file.
  [[nodiscard]] static DataList* behind(std::string_view file) { return file == stream_name ? in_use_ : nullptr; }
  /// The list must last as long as the model.
  static void use(DataList& list) { in_use_ = &list; }

  virtual double number(const char* name) = 0;
  virtual int integer(const char* name) = 0;
  virtual std::vector<std::string> texts(const char* name, std::size_t count) = 0;
  /// Refuses a wrong size before an array of `count` elements takes all memory.
  virtual void require_room(const char* name, double count) = 0;
  /// `array` has its shape already.
  virtual void fill(const char* name, const Value& array) = 0;

 protected:
  ~DataList() = default;

 private:
  static inline DataList* in_use_ = nullptr;
};

}  // namespace admb
