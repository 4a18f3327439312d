#pragma once

#include <cmath>
#include <ligeia/samplers/sampler.hpp>
#include <vector>

/// Differential evolution (ter Braak 2006): each walker steps along the difference of two others.
class Ensemble final : public ligeia::Sampler {
 public:
  Ensemble(ligeia::Problem& problem, std::uint64_t seed)
      : problem_(problem), random_{seed}, walkers_(kWalkers, problem.prior().dimension()) {
    for (auto walker : walkers_.rowwise()) walker = problem.prior().draw(random_);
  }

  void advance() override {
    // Half of the walkers move at a time, so that they share one batch.
    for (int step = 0; step < 2 * kThinning; ++step) move(step % 2 * kHalf);
    history_.push_back(walkers_);
  }

  [[nodiscard]] bool finished() const override { return std::ssize(history_) == 2 * kDraws; }

  [[nodiscard]] ligeia::Samples samples() const override {
    ligeia::Samples result{.points = Eigen::MatrixXd(kWalkers * kDraws, walkers_.cols()),
                           .chains = kWalkers};
    for (Eigen::Index i = 0; i < result.points.rows(); ++i) {
      result.points.row(i) = history_[kDraws + i % kDraws].row(i / kDraws);
    }
    for (Eigen::Index i = 0; i < walkers_.cols(); ++i)
      result.converged &= result.convergence(i).r_hat < 1.05;
    return result;
  }

 private:
  static constexpr Eigen::Index kHalf = 32, kWalkers = 2 * kHalf, kDraws = 200, kThinning = 10;

  void move(Eigen::Index first) {
    const auto other = [&] {
      return walkers_.row(kHalf - first + static_cast<int>(kHalf * random_.uniform()));
    };
    const ligeia::Prior& prior = problem_.prior();
    Eigen::MatrixXd trials = walkers_.middleRows(first, kHalf);
    for (Eigen::Index i = first; auto trial : trials.rowwise()) {
      // A walker deep in a region of zero likelihood might never step out.
      if (std::isinf(scores_[i++]) && !history_.empty()) trial = other();
      const Eigen::VectorXd moved = trial + std::pow(random_.uniform(), 2) * (other() - other());
      if (std::isfinite(prior.log_density(moved))) trial = moved;
    }
    for (Eigen::Index i = 0; const ligeia::Evaluation& at : problem_.evaluate(trials, {})) {
      const double score = at.log_likelihood + prior.log_density(trials.row(i));
      if (at.passes() && std::log(random_.uniform()) < score - scores_[first + i]) {
        walkers_.row(first + i) = trials.row(i);
        scores_[first + i] = score;
      }
      ++i;
    }
  }

  ligeia::Problem& problem_;
  ligeia::Random random_;
  Eigen::MatrixXd walkers_;
  Eigen::VectorXd scores_ = Eigen::VectorXd::Constant(kWalkers, -HUGE_VAL);
  std::vector<Eigen::MatrixXd> history_;
};
