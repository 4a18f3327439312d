#include "gpu_sum.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "ligeia/core/error.hpp"
#include "likelihood/table_list.hpp"

namespace ligeia::gpu {
namespace {

using fused::TableList;

constexpr std::size_t kMaxTables = 64;
/// With more, too few blocks would fit on a processor. Larger tables stay in global memory.
constexpr std::size_t kSharedBytes = 96 << 10;
/// Enough for a pass to end evenly; each block pays for its own copy of the tables.
constexpr unsigned kBlocksPerProcessor = 12;

std::string initialiser(const AxisForm& axis) {
  return fmt::format("{{{}, {}, {}}}", axis.column, literal(axis.shift), axis.nodes);
}

std::string initialiser(const TableForm& t) {
  return fmt::format("{{{}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}}}", initialiser(t.first),
                     initialiser(t.second), t.axes, t.row_column, t.lines, t.used, t.shared,
                     t.values, t.grid, t.gradient, t.scaled, t.totals);
}

std::string initialiser(const PowerForm& power) {
  return fmt::format("{{{}, {}, {}}}", power.column, power.exponent, power.gradient);
}

std::string initialiser(const BranchForm& branch) {
  return fmt::format("{{{}, {}ULL}}", branch.sum, branch.tables);
}

std::string initialiser(const Operand& operand) { return std::to_string(operand.place); }

/// Lays out one pass and writes the constants that its kernels are compiled with.
class Plan {
 public:
  Plan(std::shared_ptr<GpuSamples> samples, const WeightForm& form, const Call& call, bool backward)
      : samples_(std::move(samples)), form_(form), call_(call), list_(form), backward_(backward) {
    if (!samples_) throw std::logic_error("a GpuReplay needs a FusedSum that was given a GPU");
    if (form.factors.size() > kMaxTables) {
      throw InputError("on a GPU, a weight has at most {} factors", kMaxTables);
    }
    for (std::size_t f = 0; f < form.factors.size(); ++f) tables_.push_back(table(f));
    share_tables();
    for (std::size_t p = 0; p < form.powers.size(); ++p) {
      powers_.push_back({.column = use(form.powers[p]),
                         .exponent = call.inputs[TableList::kExponents + p].place,
                         .gradient = gradient(TableList::kExponents + p)});
    }
    if (!samples_->layout().host_rows.empty()) columns_ |= 1U << kHostRow;
    arguments_ = samples_->arguments(columns_);
  }

  Stage stage() {
    const unsigned table_blocks = tables_.size() + 1;
    const unsigned last_blocks = backward_ ? table_blocks : form_.sums.size();
    const std::size_t shared_bytes = shared_floats_ * bytes_per_node();
    const unsigned wanted = kBlocksPerProcessor * samples_->gpu().properties().processors;
    return {source(), [=, samples = samples_, in = arguments_](const Arena& arena, unsigned points,
                                                               int /*room*/) mutable {
              in.arena = arena;
              // Each warp gets the same number of tiles, as nearly as can be.
              const auto divide = [](unsigned a, unsigned b) { return (a + b - 1) / b; };
              const unsigned most = divide(samples->tiles(), kPassThreads / kWarp);
              const unsigned shards = divide(most, divide(most, divide(wanted, points)));
              return std::vector<Gpu::Launch>{
                  {"prepare", {points, table_blocks}, kPointThreads, 0, bytes_of(in)},
                  {"pass", {points, shards}, kPassThreads, shared_bytes, bytes_of(in)},
                  {"finish", {points, last_blocks}, kPointThreads, 0, bytes_of(in)}};
            }};
  }

 private:
  int use(const std::optional<std::size_t>& column, bool used = true) {
    if (!column) return kNoColumn;
    if (used) columns_ |= 1ULL << (kOwnColumns + *column);
    return kOwnColumns + static_cast<int>(*column);
  }

  [[nodiscard]] std::int64_t gradient(std::size_t input) const {
    return backward_ ? call_.outputs[input].place : 0;
  }

  [[nodiscard]] std::size_t bytes_per_node() const {
    return sizeof(float) + (backward_ ? sizeof(int) : 0);
  }

  [[nodiscard]] std::vector<BranchForm> branches() const {
    std::vector<BranchForm> all;
    for (int sum = 0; sum < std::ssize(form_.sums); ++sum) {
      for (const Branch& branch : form_.sums[sum]) {
        all.push_back({.sum = sum});
        for (const std::size_t factor : branch) all.back().tables |= 1ULL << factor;
      }
    }
    return all;
  }

  TableForm table(std::size_t f) {
    const Factor& factor = form_.factors[f];
    const Operand& values = call_.inputs[list_.values + f];
    const bool used = std::ranges::any_of(
        branches(), [&](const BranchForm& branch) { return branch.has(static_cast<int>(f)); });
    const auto axis = [&](std::size_t a) {
      if (a >= factor.axes.size()) return AxisForm{};
      return AxisForm{.column = use(factor.axes[a].column, used),
                      .shift = factor.axes[a].shift,
                      .nodes = static_cast<int>(values.shape[values.shape.size() - 1 - a])};
    };
    TableForm table{.first = axis(0),
                    .second = axis(1),
                    .axes = static_cast<int>(factor.axes.size()),
                    .row_column = use(factor.row_column, used),
                    .lines = static_cast<int>(std::reduce(
                        values.shape.begin(), values.shape.end() - 1, 1L, std::multiplies())),
                    .used = used,
                    .values = values.place,
                    .grid = call_.inputs[list_.grids + f].place,
                    .gradient = gradient(list_.values + f)};
    table.scaled = call_.places->reserve<float>(table.size());
    if (backward_ && used) table.totals = call_.places->reserve<std::int64_t>(table.size());
    return table;
  }

  /// Puts tables in shared memory, the smallest first.
  void share_tables() {
    const std::size_t limit = std::min(kSharedBytes, samples_->gpu().properties().shared_bytes);
    std::vector<TableForm*> order;
    for (TableForm& table : tables_) {
      if (table.used) order.push_back(&table);
    }
    std::ranges::stable_sort(order, {}, &TableForm::size);
    for (TableForm* table : order) {
      const int end = shared_floats_ + (table->size() + kQuad - 1) / kQuad * kQuad;
      if (end * bytes_per_node() <= limit) table->shared = std::exchange(shared_floats_, end);
    }
  }

  /// As many as fit on a processor, by an estimate of the registers that a thread needs.
  [[nodiscard]] int most_blocks() const {
    constexpr int kRegisters = 1 << 16;
    int each = (backward_ ? 44 : 32) + 4 * std::popcount(columns_);
    if ((columns_ >> kHostRow & 1) != 0) each += 12;
    for (const TableForm& table : tables_) {
      if (table.used) each += (backward_ ? 10 : 4) * table.axes;
    }
    return std::max(kRegisters / (each * kPassThreads), 1);
  }

  void define(std::string_view name, std::int64_t value, std::string_view type = "long long") {
    constants_ += fmt::format("constexpr {} k{} = {};\n", type, name, value);
  }

  /// With an empty item at the end, since no array may have none.
  template <class Item>
  void define(std::string_view name, const std::vector<Item>& items, std::string_view type,
              std::string_view count) {
    constants_ += fmt::format("constexpr {} k{}[] = {{", type, name);
    for (const Item& item : items) constants_ += initialiser(item) + ", ";
    constants_ += "{}};\n";
    define(count, std::ssize(items), "int");
  }

  std::string source() {
    const fused::Layout& layout = samples_->layout();
    const std::int64_t groups = std::ssize(layout.groups);
    const std::int64_t cells = std::ssize(layout.log_distance_nodes) - 3;
    Places& places = *call_.places;
    define("Groups", groups, "int");
    define("LargeGroups", samples_->large_groups(), "int");
    define("Cells", cells, "int");
    define("Tiles", samples_->tiles(), "int");
    define("Columns", kOwnColumns + std::ssize(layout.columns), "int");
    define("UsedColumns", static_cast<std::int64_t>(columns_));
    define("MostBlocks", most_blocks(), "int");
    define("SharedFloats", shared_floats_, "int");
    define("Tables", tables_, "TableForm", "TableCount");
    define("Powers", powers_, "PowerForm", "PowerCount");
    define("Branches", branches(), "BranchForm", "BranchCount");
    define("Sums", backward_ ? std::vector{call_.inputs[list_.size]} : call_.outputs, "long long",
           "SumCount");
    define("Log1pZ", call_.inputs[TableList::kLog1pZ].place);
    define("LogDensity", call_.inputs[TableList::kLogDensity].place);
    define("HostShift", call_.inputs[TableList::kHostShift].place);
    define("PointState", places.reserve<PointState>(1));
    define("TableStates", places.reserve<TableState>(std::ssize(tables_)));
    define("CellStates", places.reserve<CellState>(cells));
    define("GroupStates", places.reserve<GroupState>(groups));
    if (backward_) {
      define("Adjoints", call_.inputs.back().place);
      define("Log1pZGradient", gradient(TableList::kLog1pZ));
      define("LogDensityGradient", gradient(TableList::kLogDensity));
      define("HostShiftGradient", gradient(TableList::kHostShift));
      define("CellAdjoints",
             places.reserve<std::int64_t>(cells * (2L * kQuad + std::ssize(powers_) + 1)));
    } else {
      define("Pieces",
             places.reserve<Piece>((samples_->tiles() + groups) * std::ssize(form_.sums)));
    }
    return fmt::format(
        "#include \"types.hpp\"\nnamespace ligeia::gpu {{\n{}constexpr float kMaxLog1pZ = {:a};\n"
        "}}\n#include \"sum_{}.cuh\"\n",
        constants_, static_cast<double>(static_cast<float>(form_.max_log1p_z)),
        backward_ ? "backward" : "forward");
  }

  std::shared_ptr<GpuSamples> samples_;
  const WeightForm& form_;
  const Call& call_;
  TableList list_;
  bool backward_;
  std::uint64_t columns_ = 1U << kFraction | 1U << kLog2Constant;
  std::vector<TableForm> tables_;
  std::vector<PowerForm> powers_;
  int shared_floats_ = 0;
  SumArguments arguments_;
  std::string constants_;
};

}  // namespace

Stage sum_stage(const std::shared_ptr<GpuSamples>& samples, const WeightForm& form,
                const Call& call) {
  return Plan(samples, form, call, /*backward=*/false).stage();
}

Stage pull_back_stage(const std::shared_ptr<GpuSamples>& samples, WeightForm form,
                      std::size_t which, const Call& call) {
  form.sums = {form.sums[which]};
  return Plan(samples, form, call, /*backward=*/true).stage();
}

}  // namespace ligeia::gpu
