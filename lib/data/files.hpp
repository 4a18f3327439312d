#pragma once

#include <filesystem>
#include <functional>
#include <istream>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace ligeia {

/// Throws InputError unless `file` is a regular file.
void require_file(const std::filesystem::path& file);

/// Sorted: a folder's files with one of these endings in any case, a glob's files, or else `path`
/// itself.
std::vector<std::filesystem::path> files_at(const std::filesystem::path& path,
                                            const std::vector<std::string>& endings);

/// A line of text with no line end, and no byte-order mark. Throws InputError for an absurd length.
bool read_line(std::istream& stream, std::string& line);

/// A SHA-256.
class Checksum {
 public:
  Checksum();
  void add(std::span<const std::byte> bytes);
  /// In hexadecimal. Nothing may be added afterwards.
  std::string text();

 private:
  std::shared_ptr<void> state_;
};

/// Throws InputError if `folder` holds events.h5 or injections.h5.
void require_no_catalog(const std::filesystem::path& folder);

/// Has `write` fill a temporary file, and then puts that in `file`'s place. Whenever the process
/// or the machine stops, `file` holds either its old content or all of the new.
void replace_file(const std::filesystem::path& file,
                  const std::function<void(const std::filesystem::path&)>& write);
void replace_file(const std::filesystem::path& file, const std::string& content);

/// Creates a folder, and keeps other processes from writing results to it while this lives.
class OutputFolder {
 public:
  /// Throws InputError if it cannot be written or is taken.
  explicit OutputFolder(const std::filesystem::path& folder);
  ~OutputFolder();
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;

 private:
  int descriptor_ = -1;
};

}  // namespace ligeia
