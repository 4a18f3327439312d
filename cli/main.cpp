#include <dlfcn.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <system_error>

#include "ligeia/core/error.hpp"
#include "ligeia/core/version.hpp"
#include "ligeia/models/components.hpp"
#include "program.hpp"

namespace ligeia {
namespace {

namespace fs = std::filesystem;

/// Starts the same command line afresh in Python, whose package holds this program too.
[[noreturn]] void hand_over(std::vector<std::string> words) {
  if (std::string_view(LIGEIA_PYTHON).empty())
    throw InputError("this needs Python, and Ligeia was built without; see docs/install.md");
  const fs::path python = fs::canonical("/proc/self/exe").parent_path() / LIGEIA_PYTHON;
  Dl_info library{};
  dladdr(version(), &library);
  std::string search = fs::absolute(library.dli_fname).parent_path() / "python";
  // NOLINTBEGIN(concurrency-mt-unsafe): no other thread has started.
  if (const char* own = std::getenv("PYTHONPATH"); own != nullptr && *own != '\0')
    search += fmt::format(":{}", own);
  setenv("PYTHONPATH", search.c_str(), 1);
  // NOLINTEND(concurrency-mt-unsafe)
  // With -P, no file in the working folder can stand in for a package.
  words.insert(words.begin(), {python, "-P", "-m", "ligeia"});
  std::vector<char*> pointers(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();
  execv(python.c_str(), pointers.data());
  throw std::system_error(errno, std::generic_category(), python);
}

}  // namespace
}  // namespace ligeia

int main(int count, char** given) {
  try {
    // Job files name this program, even when Python writes them.
    // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has started.
    setenv("LIGEIA", std::filesystem::canonical("/proc/self/exe").c_str(), 0);
    const std::vector<std::string> words(given + 1, given + count);
    return ligeia::run_program(
        words, {.components = [&](auto&&...) -> ligeia::OwnComponent { ligeia::hand_over(words); },
                .report = [&](auto&&...) -> std::string { ligeia::hand_over(words); }});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "ligeia: %s\n", error.what());
    const bool bad_input = dynamic_cast<const ligeia::InputError*>(&error) != nullptr;
    return bad_input ? ligeia::kBadInput : ligeia::kFault;
  }
}
