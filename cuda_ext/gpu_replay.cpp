#include "ligeia/core/gpu_replay.hpp"

#include <algorithm>
#include <map>

#include "ligeia/core/error.hpp"
#include "ligeia/core/parallel.hpp"
#include "table_source.hpp"
#include "translation.hpp"

namespace ligeia {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using gpu::Region;

/// A larger batch is taken in turns: this many points keep any card busy.
constexpr std::size_t kMaxPoints = 1024;
/// Or fewer, if their arenas would take more than this, or a quarter of the free memory.
constexpr std::size_t kArenaBytes = 1U << 30;

}  // namespace

class GpuReplay::Program {
 public:
  Program(std::shared_ptr<Gpu> card, gpu::Translation translation) : gpu_(std::move(card)) {
    const std::vector<std::string> sources = gpu::table_sources(
        translation.expressions, static_cast<int>(translation.interludes.size()) + 1);
    constants_ = gpu::to_gpu(*gpu_, translation.expressions.constants());
    legs_.push_back({.in = translation.input});
    for (std::size_t i = 0; i < sources.size(); ++i) {
      add(table_stage(sources[i]));
      if (i == translation.interludes.size()) break;
      const gpu::Interlude& interlude = translation.interludes[i];
      if (interlude.stage) {
        add(*interlude.stage);
        continue;
      }
      left_to_cpu.push_back(interlude.name);
      legs_.back().out = interlude.region;
      legs_.back().afterwards = interlude.on_cpu;
      legs_.push_back({.in = interlude.region});
    }
    legs_.back().out = translation.result;
    allocate(translation.expressions.places.size());
    compiled_.resize(stages_.size());
    parallel_for(stages_.size(), available_threads(),
                 [&](std::size_t i) { compiled_[i] = compile_with_least_room(stages_[i].source); });
  }

  MatrixXd run(const MatrixXd& inputs) {
    TORCH_CHECK(inputs.rows() == legs_[0].in.length, "GpuReplay: an input has ", inputs.rows(),
                " values, but the example had ", legs_[0].in.length);
    MatrixXd results(legs_.back().out.length, inputs.cols());
    auto* const staged = static_cast<double*>(staging_.get());
    for (Index first = 0; first < inputs.cols(); first += capacity_) {
      const Index count = std::min(capacity_, inputs.cols() - first);
      MatrixXd::Map(staged, inputs.rows(), count) = inputs.middleCols(first, count);
      for (Leg& leg : legs_) {
        std::function<void()>& graph = leg.graphs[count];
        if (!graph) graph = make_graph(leg, count);
        graph();
        for (Index i = 0; leg.afterwards && i < count; ++i) {
          leg.afterwards(std::span(staged + i * leg.out.length, leg.out.length));
        }
      }
      results.middleCols(first, count) = MatrixXd::Map(staged, results.rows(), count);
    }
    return results;
  }

  std::vector<std::string> left_to_cpu;

 private:
  /// What the GPU does between two transfers. There is only one unless the CPU has to help.
  struct Leg {
    Region in;
    std::vector<std::size_t> stages;
    Region out;
    std::function<void(std::span<double>)> afterwards;
    std::map<Index, std::function<void()>> graphs;  ///< By the number of points.
  };

  struct Compiled {
    Gpu::Module module;
    int room = 0;
  };

  /// Only the compiler knows how many registers a model's kernels need.
  [[nodiscard]] Compiled compile_with_least_room(const std::string& source) const {
    for (int room = 0;; ++room) {
      Gpu::Module module = gpu_->compile(fmt::format("constexpr int kRoom = {};\n{}", room, source),
                                         /*may_spill=*/room == gpu::kMostRoom);
      if (module) return {std::move(module), room};
    }
  }

  gpu::Stage table_stage(const std::string& source) {
    return {
        source, [constants = constants_](const gpu::Arena& arena, unsigned points, int room) {
          const unsigned threads = gpu::table_threads(room);
          const gpu::TableArguments in{arena, constants.get()};
          return std::vector<Gpu::Launch>{{"tables", {points, 1}, threads, 0, gpu::bytes_of(in)}};
        }};
  }

  void add(gpu::Stage stage) {
    legs_.back().stages.push_back(stages_.size());
    stages_.push_back(std::move(stage));
  }

  void allocate(std::int64_t stride) {
    const std::size_t each = stride * sizeof(double);
    const Gpu::Properties card = gpu_->properties();
    if (each > card.free_bytes) {
      throw InputError(
          "a point's tables need {:.1f} MB on the GPU, but the {} has {:.1f} MB free; use fewer "
          "samples or injections, or --device cpu",
          static_cast<double>(each) / 1e6, card.name, static_cast<double>(card.free_bytes) / 1e6);
    }
    const std::size_t room = std::min(kArenaBytes, card.free_bytes / 4);
    capacity_ = static_cast<Index>(std::clamp<std::size_t>(room / each, 1, kMaxPoints));
    memory_ = gpu_->allocate(capacity_ * each);
    arena_ = {static_cast<double*>(memory_.get()), stride};
    std::int64_t longest = 0;
    for (const Leg& leg : legs_) longest = std::max({longest, leg.in.length, leg.out.length});
    staging_ = gpu_->allocate_pinned(capacity_ * longest * sizeof(double));
  }

  std::function<void()> make_graph(const Leg& leg, std::size_t points) {
    std::vector<Gpu::Launch> launches;
    for (const std::size_t stage : leg.stages) {
      const auto& [module, room] = compiled_[stage];
      for (Gpu::Launch& launch : stages_[stage].launches(arena_, points, room)) {
        launch.module = module;
        launches.push_back(std::move(launch));
      }
    }
    const std::size_t pitch = arena_.stride * sizeof(double);
    const std::size_t in = leg.in.length * sizeof(double);
    const std::size_t out = leg.out.length * sizeof(double);
    return gpu_->graph({arena_.data + leg.in.place, pitch, staging_.get(), in, in, points},
                       launches,
                       {staging_.get(), out, arena_.data + leg.out.place, pitch, out, points});
  }

  std::shared_ptr<Gpu> gpu_;
  std::shared_ptr<const double> constants_;
  std::shared_ptr<void> memory_;
  std::shared_ptr<void> staging_;
  gpu::Arena arena_;
  Index capacity_ = 1;
  std::vector<gpu::Stage> stages_;
  std::vector<Compiled> compiled_;
  std::vector<Leg> legs_;
};

GpuReplay::GpuReplay(std::shared_ptr<Gpu> gpu, const Replay::Function& function,
                     std::span<const double> example)
    : program_(std::make_unique<Program>(std::move(gpu),
                                         gpu::translate(replay::Trace(function, example)))) {}

GpuReplay::~GpuReplay() = default;

MatrixXd GpuReplay::operator()(const MatrixXd& inputs) { return program_->run(inputs); }

const std::vector<std::string>& GpuReplay::left_to_cpu() const { return program_->left_to_cpu; }

}  // namespace ligeia
