#pragma once

#include <boost/algorithm/string/join.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <string>
#include <vector>

namespace ligeia {

/// A command that a POSIX shell splits into just these words.
inline std::string shell_line(std::vector<std::string> words) {
  constexpr const char* kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./:,";
  for (std::string& word : words) {
    if (word.empty() || word.find_first_not_of(kPlain) != std::string::npos)
      word = "'" + boost::replace_all_copy(word, "'", R"('\'')") + "'";
  }
  return boost::join(words, " ");
}

}  // namespace ligeia
