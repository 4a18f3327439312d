#pragma once

#include "likelihood/formulas.hpp"

/// What the host and the kernels must agree on.
namespace ligeia::gpu {

inline constexpr int kWarp = 32;
inline constexpr int kPointThreads = 512;  ///< Of the kernels before and after a pass.
inline constexpr int kPassThreads = 256;   ///< Of a pass over the samples.

/// A source is compiled with a `kRoom` of 0, and with more for as long as it spills registers.
/// A processor then holds fewer threads, and each of them has more registers.
inline constexpr int kMostRoom = 2;

/// These have 128, 168 and 255 registers each.
constexpr int table_threads(int room) { return 512 - 128 * room; }

/// Each point has `stride` doubles of its own. Block x of every kernel works on point x.
struct Arena {
  double* data = nullptr;
  long long stride = 0;
};

struct TableArguments {
  Arena arena;
  const double* constants = nullptr;
};

/// A warp takes a tile at a time, and each lane a block of samples of one group and distance cell.
/// A tile is stored as each lane's first four samples, then their next four, and so on.
inline constexpr int kLaneSamples = 16;
inline constexpr int kQuad = 4;
inline constexpr int kTile = kWarp * kLaneSamples;

/// Copies of the end values on either side of a table's first axis, one for each lane.
inline constexpr int kRim = kWarp;

/// A sample's columns: these three, and then those that a WeightForm numbers.
inline constexpr int kFraction = 0;
inline constexpr int kLog2Constant = 1;
inline constexpr int kHostRow = 2;
inline constexpr int kOwnColumns = 3;
inline constexpr int kMaxColumns = 64;
inline constexpr int kNoColumn = -1;

struct alignas(8) Owner {
  int group = 0;
  int cell = 0;
};

struct GroupExtent {
  double log2_offset = 0;
  int first_tile = 0;
  int last_tile = 0;
  int first_bound = 0;
  int end_bound = 0;

  [[nodiscard]] constexpr bool is_small() const { return last_tile - first_tile < 128; }
};

struct GroupHosts {
  const float* values = nullptr;
  fused::HostAxis axis;
};

struct SumArguments {
  Arena arena;
  const float* columns[kMaxColumns]{};  // NOLINT(modernize-avoid-c-arrays)
  const Owner* owners = nullptr;        ///< Of each lane's block.
  const GroupExtent* groups = nullptr;
  const int* large_groups = nullptr;
  const fused::CellBound* bounds = nullptr;
  const fused::Range* ranges = nullptr;  ///< [groups, the form's columns].
  const GroupHosts* hosts = nullptr;     ///< Of each group, if any has hosts.
};

/// A WeightForm as the kernels see it, at compile time. Places are offsets in a point's arena.
struct AxisForm {
  int column = kNoColumn;
  double shift = 0;
  int nodes = 1;
};

struct TableForm {
  AxisForm first;
  AxisForm second;
  int axes = 1;
  int row_column = kNoColumn;
  int lines = 1;  ///< Rows times the second axis's nodes.
  bool used = false;
  int shared = -1;  ///< Its first float in shared memory, if it fits there.
  long long values = 0;
  long long grid = 0;
  long long gradient = 0;
  long long scaled = 0;  ///< The float32 copy, with rims.
  long long totals = 0;  ///< The fixed-point adjoints of that.

  [[nodiscard]] constexpr int stride() const { return first.nodes + 2 * kRim; }
  [[nodiscard]] constexpr int size() const { return lines * stride(); }
};

struct PowerForm {
  int column = 0;
  long long exponent = 0;
  long long gradient = 0;
};

struct BranchForm {
  int sum = 0;
  unsigned long long tables = 0;  ///< One bit for each.

  [[nodiscard]] constexpr bool has(int table) const { return (tables >> table & 1) != 0; }
};

/// What is found before a pass: of each table, of each distance cell and of each group.
struct TableState {
  double scale = 0;
  double log2_scale = 0;
  fused::AxisMap first;
  fused::AxisMap second;
  bool finite = false;
};

struct alignas(16) Quad {
  float values[kQuad];  // NOLINT(modernize-avoid-c-arrays)
};

struct CellState {
  Quad log1p_z;
  Quad log2_density;
};

struct alignas(16) GroupState {
  double log2_scale = 0;
  float constant = 0;  ///< The WeightAdjoint, in quanta.
  float linear = 0;
};

struct PointState {
  double quantum = 0;  ///< What one unit of a fixed-point total stands for.
  bool finite = false;
};

/// A tile's share of one group's sum.
struct alignas(8) Piece {
  float sum = 0;
  float sum_of_squares = 0;
};

}  // namespace ligeia::gpu
