#pragma once

#include <filesystem>
#include <functional>
#include <string>

namespace ligeia {

/// Throws InputError unless `file` is a regular file.
void require_file(const std::filesystem::path& file);

/// The SHA-256 of a file's bytes, in hexadecimal.
std::string checksum(const std::filesystem::path& file);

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
