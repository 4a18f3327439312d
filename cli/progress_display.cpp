#include "progress_display.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>

namespace ligeia {
namespace {

constexpr const char* kClearLine = "\r\033[K";
constexpr std::chrono::seconds kLogInterval{10};

std::string format_duration(double seconds) {
  const long whole = std::lround(seconds);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

}  // namespace

ProgressDisplay::ProgressDisplay() : terminal_(isatty(STDERR_FILENO) != 0) {}

ProgressDisplay::~ProgressDisplay() {
  if (terminal_) std::fputs(kClearLine, stderr);
}

void ProgressDisplay::show(const Progress& progress) {
  const Clock::time_point now = Clock::now();
  const char* clear = terminal_ ? kClearLine : "";
  if (progress.notice) {
    fmt::print(stderr, "{}{}\n", clear, progress.status);
  } else if (terminal_ || now - last_line_ >= kLogInterval) {
    fmt::print(stderr, "{}{}  {}, ETA {}{}", clear,
               format_duration(std::chrono::duration<double>(now - start_).count()),
               progress.status, format_duration(progress.seconds_to_go), terminal_ ? "" : "\n");
    last_line_ = now;
  }
}

}  // namespace ligeia
