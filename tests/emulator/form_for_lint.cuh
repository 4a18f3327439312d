#pragma once

#include "cuda_on_host.cuh"
#include "types.hpp"

// Stands in for the constants that gpu_sum.cpp writes, so that clang-tidy can read the kernels.
namespace ligeia::gpu {

constexpr TableForm kTables[]{
    {.first = {2, -1, 8}, .used = true, .shared = 0},
    {.first = {2, 0, 8}, .second = {kNoColumn, 1, 4}, .axes = 2, .row_column = 3, .used = true}};
constexpr PowerForm kPowers[]{{.column = 2}};
constexpr BranchForm kBranches[]{{0, 1}, {0, 3}};
constexpr long long kSums[]{0};
constexpr int kTableCount = 2, kPowerCount = 1, kBranchCount = 2, kSumCount = 1, kColumns = 4;
constexpr int kGroups = 2, kLargeGroups = 1, kCells = 9, kTiles = 200, kSharedFloats = 72;
constexpr int kMostBlocks = 1, kRoom = 0;
constexpr long long kUsedColumns = 15, kLog1pZ = 0, kLogDensity = 0, kPieces = 0, kAdjoints = 0;
constexpr long long kPointState = 0, kTableStates = 0, kCellStates = 0, kGroupStates = 0;
constexpr long long kLog1pZGradient = 0, kLogDensityGradient = 0, kCellAdjoints = 0;
constexpr long long kHostShift = 0, kHostShiftGradient = 0;
constexpr float kMaxLog1pZ = 3;

}  // namespace ligeia::gpu
