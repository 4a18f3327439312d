#pragma once

#include <filesystem>
#include <highfive/highfive.hpp>
#include <string>

#include "ligeia/core/error.hpp"
#include "table.hpp"

/// Reading HDF5 files as other programs write them. All of it throws InputError.
namespace ligeia::hdf5 {

using HighFive::DataSet;
using HighFive::Group;

bool has_signature(const std::filesystem::path& file);

/// Returns `action()`, with the library's errors as InputError.
template <class Action>
decltype(auto) guarded(const Action& action) {
  const HighFive::SilenceHDF5 quiet;
  try {
    return action();
  } catch (const HighFive::Exception& error) {
    throw InputError("it is cut short, damaged or not HDF5 ({}); fetch or write it again",
                     error.what());
  }
}

/// Returns `read(the file's root group)`.
template <class Read>
decltype(auto) read_file(const std::filesystem::path& file, const Read& read) {
  return guarded(
      [&]() -> decltype(auto) { return read(HighFive::File(file.string()).getGroup("/")); });
}

/// Records what one of Ligeia's own files holds, and its format's version.
void mark(HighFive::File& file, const std::string& content, int version);
/// Whether it holds `content`. A later version than `version` is refused.
bool is_marked(const Group& root, const std::string& content, int version);
/// Refuses a file of a later format.
void require_version(const Group& root, int latest);

bool has_group(const Group& group, const std::string& path);
bool has_dataset(const Group& group, const std::string& path);

/// A group's datasets, or a compound dataset's fields. Any other dataset has no columns.
Table table_of(const Group& group);
Table table_of(const DataSet& dataset);
/// Only `count` rows from `first` on, of a group whose columns all have `total`.
Table table_of(const Group& group, std::size_t first, std::size_t count, std::size_t total);

/// Their columns, a block of rows at a time.
void for_each_block(const Group& group, const Names& wanted, const BlockUse& use);
void for_each_block(const DataSet& dataset, const Names& wanted, const BlockUse& use);

/// Of any shape, flattened.
std::vector<double> numbers(const DataSet& dataset);
/// Of fixed or variable length.
Names texts(const DataSet& dataset);

/// An attribute or a dataset of one number, in any letter case; kUnknown if there is none.
double optional_number(const Group& group, const std::string& name);
double positive_number(const Group& group, const std::string& name);

}  // namespace ligeia::hdf5
