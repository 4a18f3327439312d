#include "compiler.hpp"

#include <fmt/format.h>
#include <nvrtc.h>

#include <array>
#include <memory>
#include <stdexcept>

namespace ligeia::gpu {
namespace {

#include "kernel_headers.inc"

void check(nvrtcResult result, const std::string& log = {}) {
  if (result == NVRTC_SUCCESS) return;
  throw std::runtime_error(
      fmt::format("compiling kernels: {}\n{}", nvrtcGetErrorString(result), log));
}

}  // namespace

bool Binary::spills() const {
  constexpr std::string_view kSpills = " bytes spill stores";
  std::size_t at = report.find(kSpills);
  if (at == std::string::npos) throw std::logic_error("there is no report of spills");
  for (; at != std::string::npos; at = report.find(kSpills, at + 1)) {
    if (report.substr(at - 2, 2) != " 0") return true;
  }
  return false;
}

Binary compile_kernels(const std::string& source, int architecture) {
  nvrtcProgram program = nullptr;
  check(nvrtcCreateProgram(&program, source.c_str(), "ligeia.cu", kHeaderNames.size(),
                           kHeaderTexts.data(), kHeaderNames.data()));
  const std::unique_ptr<nvrtcProgram, decltype(&nvrtcDestroyProgram)> owner(&program,
                                                                            nvrtcDestroyProgram);
  const std::string target = fmt::format("--gpu-architecture=sm_{}", architecture);
  // A build that came from the cache would have no report.
  const std::array options{
      target.c_str(), "--std=c++20",        "--device-as-default-execution-space",
      "--ftz=true",   "--disable-warnings", "--ptxas-options=--verbose",
      "--no-cache"};
  const nvrtcResult result =
      nvrtcCompileProgram(program, static_cast<int>(options.size()), options.data());

  Binary binary;
  std::size_t size = 0;
  check(nvrtcGetProgramLogSize(program, &size));
  binary.report.resize(size - 1);
  check(nvrtcGetProgramLog(program, binary.report.data()));
  check(result, binary.report);
  check(nvrtcGetCUBINSize(program, &size));
  binary.image.resize(size);
  check(nvrtcGetCUBIN(program, binary.image.data()));
  return binary;
}

}  // namespace ligeia::gpu
