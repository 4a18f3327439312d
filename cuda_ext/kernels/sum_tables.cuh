#pragma once

#include "block.cuh"

// One point's tables on their way into float32. This and the other sum_*.cuh headers follow the
// constants that gpu_sum.cpp writes for one WeightForm.
namespace ligeia::gpu {

/// A point's arena, by the names of its parts.
struct Work {
  double* arena;

  template <class Item>
  [[nodiscard]] Item* at(long long place) const {
    return reinterpret_cast<Item*>(arena + place);
  }
  [[nodiscard]] PointState& point() const { return *at<PointState>(kPointState); }
  [[nodiscard]] TableState& table(int t) const { return at<TableState>(kTableStates)[t]; }
  [[nodiscard]] CellState& cell(int c) const { return at<CellState>(kCellStates)[c]; }
  [[nodiscard]] GroupState& group(int g) const { return at<GroupState>(kGroupStates)[g]; }

  template <int P>
  [[nodiscard]] float exponent() const {
    constexpr PowerForm power = kPowers[P];
    return static_cast<float>(arena[power.exponent] * fused::kLog2E);
  }

  /// What the scaled tables of a branch leave out, as a base-2 logarithm.
  template <int B>
  [[nodiscard]] double log2_branch_scale() const {
    double total = 0;
    for_each<kTableCount>([&]<int T>() {
      if constexpr (kBranches[B].has(T)) total += table(T).log2_scale;
    });
    return total;
  }

  /// The greatest of those in a sum.
  template <int S>
  [[nodiscard]] double log2_sum_scale() const {
    double top = -infinity();
    for_each<kBranchCount>([&]<int B>() {
      if constexpr (kBranches[B].sum == S) top = fmax(top, log2_branch_scale<B>());
    });
    return top;
  }
};

/// Block y of the kernels before and after a pass works on table y, or else on cells and groups.
template <class OnTable>
bool on_own_table(const OnTable& action) {
  for_each<kTableCount>([&]<int T>() {
    if (block_y() == T) action.template operator()<T>();
  });
  return block_y() < kTableCount;
}

template <int T>
void scale_table(const Work& work) {
  constexpr TableForm form = kTables[T];
  constexpr int kNodes = form.first.nodes;
  const double* values = work.arena + form.values;
  double top = fused::kLeastScale;
#pragma unroll 8
  for (int i = thread(); i < form.lines * kNodes; i += kPointThreads) {
    top = maximum(top, values[i] > -infinity() ? values[i] : not_a_number());
  }
  top = fold_block<maximum>(top);
  const double unit = 1 / top;
#pragma unroll 8
  for (int i = thread(); i < form.size(); i += kPointThreads) {
    const int node = min(max(i % form.stride() - kRim, 0), kNodes - 1);
    work.at<float>(form.scaled)[i] =
        static_cast<float>(values[i / form.stride() * kNodes + node] * unit);
  }
  if (thread() != 0) return;
  TableState state{top, log2(top), fused::axis_map(work.arena + form.grid, form.first.shift)};
  if (form.axes == 2) state.second = fused::axis_map(work.arena + form.grid + 2, form.second.shift);
  state.finite = top < infinity() && state.first.is_moderate() && state.second.is_moderate();
  work.table(T) = state;
}

inline Quad fit_cubic(const double* nodes, double scale) {
  Quad cubic;
  for_each<kQuad>([&]<int Power>() {
    double total = 0;
    for_each<kQuad>([&]<int Node>() { total += fused::cubic_weight(Power, Node) * nodes[Node]; });
    cubic.values[Power] = static_cast<float>(scale * total);
  });
  return cubic;
}

inline void fit_cells(const Work& work) {
  for (int c = thread(); c < kCells; c += kPointThreads) {
    work.cell(c) = {fit_cubic(work.arena + kLog1pZ + c, 1),
                    fit_cubic(work.arena + kLogDensity + c, fused::kLog2E)};
  }
}

}  // namespace ligeia::gpu
