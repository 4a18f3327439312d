#include "table_source.hpp"

#include <fmt/args.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

// Between barriers, one thread computes the scalars that are due, and then all threads loop over
// rows to fold or store them. A row lives in registers: a later loop computes it again or, if that
// is dear, reads a kept copy.
namespace ligeia::gpu {
namespace {

using Id = Node::Id;
using Kind = Node::Kind;

/// Each costs a loop two registers.
constexpr std::size_t kMaxFolds = 12;
/// A run of scalars longer than the first would spill. It is cut into scopes of the second, which
/// pass values through shared memory.
constexpr std::size_t kMaxScalarRun = 256;
constexpr std::size_t kScalarScope = 64;
/// In multiplications.
constexpr int kLoadCost = 4;
constexpr int kKeptFrom = 16;

int own_cost(const Node& node) {
  static constexpr std::array kDear{"exp",  "log",      "div",          "reciprocal",
                                    "sqrt", "softplus", "searchsorted", "scatter_add"};
  const auto starts = [&](const char* name) { return node.text.starts_with(name); };
  return std::ranges::any_of(kDear, starts) ? kKeptFrom : 1;
}

bool is_literal(const Node& node) { return node.kind == Kind::value && node.operands.empty(); }

std::string_view identity(const std::string& formula) {
  if (formula == "plus") return "0";
  return formula == "maximum" ? "-infinity()" : "infinity()";
}

class Writer {
 public:
  explicit Writer(Expressions& expressions)
      : nodes_(expressions.nodes()), places_(expressions.places), costs_(nodes_.size()) {
    std::vector<bool> needed(nodes_.size());
    for (const Id id : expressions.demands()) needed[id] = true;
    for (Id id = nodes_.size(); id-- > 0;) {
      if (!needed[id]) continue;
      for (const Id operand : nodes_[id].operands) needed[operand] = true;
    }
    for (Id id = 0; id < nodes_.size(); ++id) {
      if (needed[id]) schedule(id);
    }
  }

  std::vector<std::string> write(int stages) {
    // A first draft finds which values later code reads, so that the second can save them.
    draft(stages);
    saved_scalars_ = places_.reserve(std::ssize(slots_));
    return draft(stages);
  }

 private:
  /// What is due at one time.
  struct Level {
    std::vector<Id> scalars;
    std::map<std::int64_t, std::vector<Id>> loops;  ///< Folds and stores, by length.
    std::vector<Id> scans;
  };

  void schedule(Id id) {
    const Node& node = nodes_[id];
    if (node.is_row()) {
      costs_[id] = own_cost(node);
      for (const Id operand : node.operands) {
        const bool loaded = nodes_[operand].is_array() || costs_[operand] >= kKeptFrom;
        costs_[id] += loaded ? kLoadCost : costs_[operand];
      }
    } else if (node.kind == Kind::scan) {
      levels_[node.time].scans.push_back(id);
    } else if (node.kind == Kind::fold || node.length > 1) {
      levels_[node.time].loops[node.length].push_back(id);
    } else if (node.kind != Kind::given && !is_literal(node)) {
      levels_[node.time].scalars.push_back(id);
    }
  }

  template <class... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    code_ += fmt::format(format, std::forward<Args>(args)...) + '\n';
  }

  std::size_t slot(Id id) { return slots_.try_emplace(id, slots_.size()).first->second; }

  /// Writes what it takes to have a node in the present scope, and returns its name there.
  std::string name(Id id) {  // NOLINT(misc-no-recursion)
    const Node& node = nodes_[id];
    if (node.is_array() || is_literal(node)) return node.text;
    if (!in_scope_.contains(id)) {
      if (!node.is_row()) {
        // Read anew in each turn of a loop, which has no registers to spare.
        line("const double v{} = fresh[{}];", id, slot(id));
      } else if (computed_.contains(id) && costs_[id] >= kKeptFrom) {
        if (!kept_.contains(id)) kept_[id] = places_.reserve(node.length);
        line("const double v{} = arena[{} + j];", id, kept_[id]);
      } else {
        compute(id);
      }
      in_scope_.insert(id);
    }
    return fmt::format("v{}", id);
  }

  void compute(Id id) {  // NOLINT(misc-no-recursion)
    fmt::dynamic_format_arg_store<fmt::format_context> operands;
    for (const Id operand : nodes_[id].operands) operands.push_back(name(operand));
    line("const double v{} = {};", id, fmt::vformat(nodes_[id].text, operands));
    if (kept_.contains(id)) line("arena[{} + j] = v{};", kept_[id], id);
    if (slots_.contains(id)) line("scalars[{}] = v{};", slots_[id], id);
    computed_.insert(id);
    in_scope_.insert(id);
  }

  void write_store(const Node& node) { line("{}[j] = {};", node.text, name(node.operands[0])); }

  void write_scalars(const std::vector<Id>& ids) {
    if (ids.empty()) return;
    const std::size_t scope = ids.size() > kMaxScalarRun ? kScalarScope : ids.size();
    for (std::size_t first = 0; first < ids.size(); first += scope) {
      in_scope_.clear();
      line("if (thread() == 0) {{\nconstexpr int j = 0;");
      for (const Id id : std::span(ids).subspan(first, std::min(scope, ids.size() - first))) {
        if (nodes_[id].kind == Kind::store) {
          write_store(nodes_[id]);
        } else {
          compute(id);
        }
      }
      line("}}");
    }
    line("__syncthreads();");
  }

  void write_loop(std::int64_t length, std::span<const Id> ids, std::vector<Id>& folds) {
    in_scope_.clear();
    const std::size_t first = folds.size();
    std::ranges::copy_if(ids, std::back_inserter(folds),
                         [&](Id id) { return nodes_[id].kind == Kind::fold; });
    for (const Id id : std::span(folds).subspan(first)) {
      line("double f{} = {};", id, identity(nodes_[id].text));
    }
    line("#pragma unroll 1\nfor (int j = thread(); j < {}; j += kTableThreads) {{", length);
    for (const Id id : ids) {
      const Node& node = nodes_[id];
      if (node.kind == Kind::store) {
        write_store(node);
      } else {
        line("f{0} = {1}(f{0}, {2});", id, node.text, name(node.operands[0]));
      }
    }
    line("}}");
    for (std::size_t k = first; k < folds.size(); ++k) {
      line("fold_into<{}>(partials[{}], f{});", nodes_[folds[k]].text, k, folds[k]);
    }
  }

  void write_level(const Level& level) {
    write_scalars(level.scalars);
    std::vector<Id> folds;
    for (const auto& [length, ids] : level.loops) {
      const std::size_t loops = (ids.size() + kMaxFolds - 1) / kMaxFolds;
      for (std::size_t i = 0; i < loops; ++i) {
        const std::size_t first = ids.size() * i / loops;
        write_loop(length, std::span(ids).subspan(first, ids.size() * (i + 1) / loops - first),
                   folds);
      }
    }
    for (const Id id : level.scans) {
      line("cumsum({}, {}, {});", nodes_[id].text, nodes_[id].source, nodes_[id].length);
    }
    line("__syncthreads();");
    for (std::size_t k = 0; k < folds.size(); ++k) {
      line("if (thread() == {} % kTableThreads) scalars[{}] = fold_array<{}>(partials[{}]);",
           k * kWarp, slot(folds[k]), nodes_[folds[k]].text, k);
    }
    if (!folds.empty()) line("__syncthreads();");
    most_folds_ = std::max(most_folds_, folds.size());
  }

  std::vector<std::string> draft(int stages) {
    computed_.clear();
    std::vector<std::string> sources;
    for (int stage = 0; stage < stages; ++stage) {
      line("#include \"tables.cuh\"\nnamespace ligeia::gpu::tables {{");
      line("LIGEIA_KERNEL(tables, TableArguments, kTableThreads, 1) {{");
      line("__shared__ double scalars[{}];", slots_.size() + 1);
      line("__shared__ double partials[{}][kWarps];", most_folds_ + 1);
      line("const volatile double* fresh = scalars;\ndouble* const arena = own_arena(in.arena);");
      if (stage > 0) {
        line("copy(scalars, arena + {}, {});\n__syncthreads();", saved_scalars_, slots_.size());
      }
      for (const auto& [time, level] : levels_) {
        if (time.stage == stage) write_level(level);
      }
      if (stage + 1 < stages) line("copy(arena + {}, scalars, {});", saved_scalars_, slots_.size());
      line("}}\n}}");
      sources.push_back(std::exchange(code_, {}));
    }
    return sources;
  }

  const std::vector<Node>& nodes_;
  Places& places_;
  std::vector<int> costs_;  ///< Of computing a row again.
  std::map<Time, Level> levels_;
  std::map<Id, std::size_t> slots_;  ///< Of scalars, in shared memory.
  std::map<Id, std::int64_t> kept_;  ///< The places of rows' copies.
  std::int64_t saved_scalars_ = 0;   ///< Where scalars wait between kernels.
  std::size_t most_folds_ = 0;
  std::set<Id> computed_;
  std::set<Id> in_scope_;
  std::string code_;
};

}  // namespace

std::vector<std::string> table_sources(Expressions& expressions, int stages) {
  return Writer(expressions).write(stages);
}

}  // namespace ligeia::gpu
