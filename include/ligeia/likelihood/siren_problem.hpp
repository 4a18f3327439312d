#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "ligeia/core/gpu_replay.hpp"
#include "ligeia/core/ranks.hpp"
#include "ligeia/likelihood/likelihood.hpp"
#include "ligeia/samplers/problem.hpp"

namespace ligeia {

/// What keeps a sampler from points where the Monte Carlo sums cannot be trusted.
struct Stability {
  enum class Rule : std::uint8_t {
    variance,           ///< The likelihood is zero where ln L's variance V passes max_variance.
    effective_samples,  ///< It is zero where an event or the injections have too few.
    penalty,            ///< ln L loses strength * ln(V / max_variance)^2 beyond max_variance.
    none
  };
  Rule rule = Rule::variance;
  double max_variance = 1;
  double min_event_samples = 10;
  double min_injections_per_event = 4;
  double strength = 100;
};

/// The posterior of a population and a cosmology, as samplers see it.
class SirenProblem final : public Problem {
 public:
  /// The width in ln m to which a smoothing of 1 widens edges, tapers and peaks.
  static constexpr double kWidestSmoothing = 0.05;

  /// The prior's parameters are the population's free ones, in order.
  SirenProblem(Likelihood likelihood, Prior prior, const Stability& stability);

  [[nodiscard]] const Prior& prior() const override { return prior_; }
  std::vector<Evaluation> evaluate(const Eigen::MatrixXd& points, const Request& request) override;
  [[nodiscard]] bool has_stand_in() const override { return thinning_ > 1; }
  [[nodiscard]] bool values_are_dear() const override;
  [[nodiscard]] std::optional<Eigen::VectorXd> mirror_image(
      const Eigen::VectorXd& point) const override;
  [[nodiscard]] std::string tensor_device() const override;
  std::string explain_rejection(const Eigen::MatrixXd& points) override;

  /// Each group's share of ln L and of its variance, as in Estimate. Both are [B, G].
  struct Terms {
    Eigen::MatrixXd log_terms;
    Eigen::MatrixXd variances;
    /// What samplers are given: ln L and then the margins, [B, 1 + M].
    Eigen::MatrixXd scores;
  };
  Terms terms(const Eigen::MatrixXd& points);

  /// What results pick sources from: a catalogue's events or, with no events, its injections.
  /// Either is thinned if it is large. The result lasts until the other is asked for.
  enum class Sources : std::uint8_t { events, injections };
  const Catalog& to_pick_from(Sources sources);
  /// Calls `use(row, weights)` for each point in turn, with the direct path's weights of those
  /// samples, group after group.
  using WeightsUser = std::function<void(Eigen::Index, const Eigen::ArrayXd&)>;
  void weigh(Sources sources, const Eigen::MatrixXd& points, const WeightsUser& use);

  /// Levels up to LikelihoodOptions::kMaxRefinement set the grids. At kDirect, exact values come
  /// from the direct path, and only the force from grids. A model that does not factor is always
  /// there, force and all.
  static constexpr int kDirect = LikelihoodOptions::kMaxRefinement + 1;
  void set_accuracy(int level);
  /// Goes up a level. Returns false if there is none.
  bool refine();
  [[nodiscard]] int accuracy() const { return accuracy_; }

  /// Above 1, the stand-in is the same problem with one sample in `factor` (docs/samplers.md). It
  /// is made on first use.
  void set_thinning(int factor) { thinning_ = factor; }
  [[nodiscard]] int thinning() const { return thinning_; }
  /// What pays for this catalogue and device.
  [[nodiscard]] int usual_thinning() const;

  /// The ln L that samplers are given, less the direct path's, [B]. Beyond kMaxError, the grids are
  /// too coarse.
  static constexpr double kMaxError = 0.05;
  Eigen::VectorXd errors(const Eigen::MatrixXd& points, bool of_stand_in = false);

  [[nodiscard]] const Likelihood& likelihood() const { return likelihood_; }

  /// On a GPU: the operators of the model, so far, that take a round trip to the CPU.
  [[nodiscard]] std::set<std::string> left_to_cpu() const;

  /// On rank 0: has all ranks share each batch from now on. That changes no result.
  void lead(std::shared_ptr<Ranks> ranks) { ranks_ = std::move(ranks); }
  /// On every other rank, with the same problem: does its shares until the leader has finished.
  void follow(Ranks& ranks);

  /// On every rank: says that the likelihood's catalogue is the stand-in, thinned by thinning(), of
  /// one that the ranks hold in shards. Only the stand-in then has forces and gradients.
  void set_shard(const Shard& shard);
  [[nodiscard]] bool is_sharded() const { return shard_ != nullptr; }

 private:
  enum Output : std::uint8_t {
    kValue,
    kForce,
    kGradients,
    kTerms,
    kDirectValue,
    kSums,
    kDirectSums,
    kEventWeights,
    kInjectionWeights,
    kOutputCount
  };

  [[nodiscard]] bool factors() const { return !likelihood_.population().model.joint; }
  [[nodiscard]] Tensor model_margins(const Tensor& point) const;
  [[nodiscard]] Tensor stabilised(const Estimate& estimate) const;
  [[nodiscard]] Tensor scores(const Estimate& estimate, const Tensor& point) const;
  [[nodiscard]] Tensor describe(Output output, const Estimate& estimate, const Tensor& point) const;
  [[nodiscard]] Tensor compute(Output output, const Tensor& input) const;
  [[nodiscard]] Eigen::MatrixXd jobs_for(Output output, const Eigen::MatrixXd& points,
                                         const Request& request) const;
  Eigen::MatrixXd run(Output output, const Eigen::MatrixXd& points, const Request& request = {});
  Eigen::MatrixXd share(const Eigen::MatrixXd& jobs);
  Eigen::MatrixXd run_here(const Eigen::MatrixXd& jobs);
  Eigen::MatrixXd weigh_here(Sources sources, const Eigen::MatrixXd& columns);
  Eigen::MatrixXd run_on_shards(Output output, Eigen::MatrixXd jobs);
  SirenProblem& stand_in(int factor);

  Likelihood likelihood_;
  Prior prior_;
  Stability stability_;
  Eigen::Index margin_count_;  ///< The stability rule's, and then the model's.
  int accuracy_;
  int thinning_ = 1;
  struct Thinned {
    int factor = 1;
    std::unique_ptr<SirenProblem> problem;
  } thinned_;
  std::shared_ptr<const Catalog> picked_from_;
  std::unique_ptr<SirenProblem> shard_;
  std::vector<double> whole_counts_;
  std::shared_ptr<Ranks> ranks_;
  /// Recorded on first use, for each thread.
  std::vector<std::array<std::unique_ptr<Replay>, kOutputCount>> replays_;
  std::array<std::unique_ptr<GpuReplay>, kOutputCount> gpu_replays_;
};

}  // namespace ligeia
