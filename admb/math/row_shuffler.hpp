#pragma once

#include <memory>

#include "admb/arrays/array.hpp"

/// A buffer of rows that serves them in shuffled minibatches, each row exactly once. Rows leave in the order in which
/// they stand, so those left over from one filling are the first of the next.
///
///   while (there are rows) {
///     while (!X.is_full() && there are rows) { X.add_row(..); y.add_rows(..); }
///     y.shuffle(X.shuffle(rng));
///     while (X.has_batch()) step(X.take_batch(), y.take_batch());
///   }
///   step(X.take_rest(), y.take_rest());
///
/// On a named device the buffer is shuffled and held there, and batches are read from it. Its functions throw on
/// misuse.
class row_shuffler {
 public:
  /// It is full at `capacity` rows, or at one batch if that is more. It grows if more are added.
  row_shuffler(int capacity, int batch_size);
  row_shuffler(row_shuffler&& other) noexcept;
  row_shuffler& operator=(row_shuffler&& other) noexcept;
  ~row_shuffler();

  /// These copy. Every row must be as wide as the first.
  void add_row(const dvector& row);
  void add_rows(const dmatrix& rows);
  /// Rows of one number each.
  void add_rows(const dvector& column);

  /// How many rows it holds.
  [[nodiscard]] int size() const;
  [[nodiscard]] bool is_full() const;

  /// Puts all its rows in a random order, and returns that order for other shufflers to follow. It takes one draw for
  /// each row but the first.
  ivector shuffle(const random_number_generator& rng);
  /// Puts row order(i) in place i. `order` holds each of 1..size() once.
  void shuffle(const ivector& order);

  [[nodiscard]] bool has_batch() const;
  /// These remove what they return, which is indexed from 1.
  dmatrix take_batch();
  dmatrix take_rest();

 private:
  struct Buffer;
  std::unique_ptr<Buffer> buffer_;
};
