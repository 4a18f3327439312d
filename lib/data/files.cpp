#include "files.hpp"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <glob.h>
#include <openssl/evp.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/predicate.hpp>
#include <cerrno>
#include <fstream>
#include <memory>
#include <system_error>

#include "ligeia/core/error.hpp"

namespace ligeia {

namespace fs = std::filesystem;

void require_file(const fs::path& file) {
  std::error_code error;
  if (!fs::is_regular_file(file, error) || access(file.c_str(), R_OK) != 0) {
    throw InputError("there is no readable file at this path; correct it");
  }
}

std::vector<fs::path> files_at(const fs::path& path, const std::vector<std::string>& endings) {
  std::error_code error;
  std::vector<fs::path> files;
  if (fs::is_directory(path, error)) {
    for (const fs::directory_entry& entry : fs::directory_iterator(path, error)) {
      const std::string name = entry.path().filename();
      const auto fits = [&](const std::string& ending) { return boost::iends_with(name, ending); };
      if (!name.starts_with('.') && std::ranges::any_of(endings, fits)) files.push_back(entry);
    }
  } else if (fs::exists(path, error) || path.string().find_first_of("*?[") == std::string::npos) {
    return {path};
  } else {
    glob_t found{};
    glob(path.c_str(), 0, nullptr, &found);
    files.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
    globfree(&found);
  }
  std::ranges::sort(files);
  return files;
}

bool read_line(std::istream& stream, std::string& line) {
  constexpr std::size_t kMaxLine = 1 << 20;
  std::streambuf& bytes = *stream.rdbuf();
  line.clear();
  if (bytes.sgetc() == EOF) return false;
  for (int c = bytes.sbumpc(); c != EOF && c != '\n'; c = bytes.sbumpc()) {
    if (c == '\r') {
      if (bytes.sgetc() == '\n') bytes.sbumpc();
      break;
    }
    line += static_cast<char>(c);
    if (line.size() > kMaxLine) throw InputError("a line has over 1 MB; is it the right file?");
  }
  if (line.starts_with("\xEF\xBB\xBF")) line.erase(0, 3);
  return true;
}

Checksum::Checksum() : state_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  EVP_DigestInit(static_cast<EVP_MD_CTX*>(state_.get()), EVP_sha256());
}

void Checksum::add(std::span<const std::byte> bytes) {
  EVP_DigestUpdate(static_cast<EVP_MD_CTX*>(state_.get()), bytes.data(), bytes.size());
}

std::string Checksum::text() {
  std::array<unsigned char, 32> bytes{};
  EVP_DigestFinal(static_cast<EVP_MD_CTX*>(state_.get()), bytes.data(), nullptr);
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

void require_no_catalog(const fs::path& folder) {
  if (fs::exists(folder / "events.h5") || fs::exists(folder / "injections.h5")) {
    throw InputError("{}: it holds a catalogue; choose another folder, or add --overwrite",
                     folder.string());
  }
}

void replace_file(const fs::path& file, const std::function<void(const fs::path&)>& write) {
  const fs::path partial = file.string() + ".partial";
  try {
    write(partial);
  } catch (...) {
    std::error_code ignored;
    fs::remove(partial, ignored);
    throw;
  }
  const int descriptor = open(partial.c_str(), O_WRONLY | O_CLOEXEC);
  const int failure = fsync(descriptor) == 0 ? 0 : errno;
  close(descriptor);
  if (failure != 0) throw std::system_error(failure, std::generic_category(), partial);
  fs::rename(partial, file);
}

void replace_file(const fs::path& file, const std::string& content) {
  replace_file(file, [&](const fs::path& partial) {
    std::ofstream stream(partial, std::ios::binary);
    stream << content;
    stream.close();
    if (!stream) throw std::system_error(errno, std::generic_category(), partial);
  });
}

OutputFolder::OutputFolder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error || access(folder.c_str(), W_OK) != 0) {
    throw InputError("{}: cannot write to this folder; choose another with -o", folder.string());
  }
  descriptor_ = open(folder.c_str(), O_RDONLY | O_CLOEXEC);
  // Some network file systems have no locks, and say so with another error.
  if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    close(descriptor_);
    throw InputError("{}: another run is writing here; wait for it, or choose another folder",
                     folder.string());
  }
}

OutputFolder::~OutputFolder() { close(descriptor_); }

}  // namespace ligeia
