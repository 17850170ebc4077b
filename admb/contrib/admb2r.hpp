#pragma once

#include "admb/arrays/array.hpp"

/// The interface of ADMB2R (Martin, Prager and Stephens 2006), which writes results as one list that R reads with
/// dget(). Each open_r_ call starts a named part of the innermost open list, and the matching close_r_ call ends it.

/// `digits` is how many follow the point; values equal to `missing` are written as NA.
void open_r_file(const char* file, int digits = -1);
void open_r_file(const char* file, int digits, double missing);
void close_r_file();
void wrt_r_comment(const char* text);

void open_r_list(const char* name);
void close_r_list();

/// A list, or a vector, of single items. With `stamped`, the list starts with the date.
void open_r_info_list(const char* name, bool stamped = true);
void open_r_vector(const char* name);
inline void close_r_info_list() { close_r_list(); }
inline void close_r_vector() { close_r_list(); }

namespace admb {
/// An item's name: text, or a number such as a year.
struct ItemName {
  ItemName(const char* text) : text(text) {}
  template <class T, If<std::is_convertible_v<const T&, const char*> && std::is_class_v<T>> = 0>
  ItemName(const T& string) : text(string) {}
  template <class T, If<std::is_convertible_v<const T&, int>> = 0>
  ItemName(const T& whole) : number(whole) {}

  const char* text = nullptr;
  int number = 0;
};
}  // namespace admb

void wrt_r_item(admb::ItemName name, const char* text);
void wrt_r_item(admb::ItemName name, const admb::Scalar& number);
/// NA
void wrt_r_item(admb::ItemName name);
namespace admb {
void write_r_logical(ItemName name, bool truth);
}
template <class T, admb::If<std::is_same_v<T, bool>> = 0>
void wrt_r_item(admb::ItemName name, T truth) {
  admb::write_r_logical(name, truth);
}

/// Row and column names: 0 for none, 1 for the indices, 2 for the next wrt_r_namevector. With `has_gaps`, elements
/// marked in `gaps` are NA.
void open_r_matrix(const char* name);
void wrt_r_matrix(const admb::Value& matrix, int row_names = 0, int column_names = 0, bool has_gaps = false,
                  const imatrix& gaps = {});
void wrt_r_namevector(int first, int last, int step = 1);
void wrt_r_namevector(const ivector& names, int first = 0, int last = 0);
void close_r_matrix();

/// A data frame with rows first..last, or those of its first column. A column starts at row `shift`, or else at its
/// own lowest index, and is NA where it has no element or `gaps` marks the row.
constexpr int r_no_shift = -999999;
void open_r_df(const char* name, int first = -1, int last = -1, int row_names = 0);
void wrt_r_df_col(const char* name, const dvar_vector& column, int shift = r_no_shift, bool has_gaps = false,
                  const bool* gaps = nullptr);
inline void wrt_r_df_col(const char* name, const dvector& column, int shift = r_no_shift, bool has_gaps = false,
                         const bool* gaps = nullptr) {
  wrt_r_df_col(name, dvar_vector(column), shift, has_gaps, gaps);
}
void wrt_r_df_col(const char* name, int first, int last, int step = 1, bool has_gaps = false,
                  const bool* gaps = nullptr);
void close_r_df();

void wrt_r_complete_vector(const char* name, const admb::Value& vector, bool has_gaps = false,
                           const ivector& gaps = {});
void wrt_r_complete_vector(const char* name, const admb::Value& vector, const ivector& names, bool has_gaps = false,
                           const ivector& gaps = {});
