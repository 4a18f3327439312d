#pragma once

#include <string>
#include <vector>

namespace ligeia::gpu {

struct Binary {
  std::vector<char> image;
  std::string report;  ///< Each kernel's registers and spills.

  [[nodiscard]] bool spills() const;
};

/// Compiles and links kernels for an architecture such as 90, for sm_90. It needs no card.
Binary compile_kernels(const std::string& source, int architecture);

}  // namespace ligeia::gpu
