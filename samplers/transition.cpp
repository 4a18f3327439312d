#include "transition.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "ligeia/samplers/weights.hpp"

namespace ligeia {
namespace {

using Eigen::VectorXd;

constexpr double kDivergence = 1000;
constexpr double kStepJitter = 0.1;

/// A trajectory of random length, accepted or rejected at its end.
class FixedPath final : public Transition {
 public:
  using Transition::Transition;

 private:
  void depart() override {
    length_ = std::min(2 * random_.uniform() * settings_.path_length / settings_.step_size,
                       std::exp2(settings_.max_depth) - 1);
    leave(chosen_, true);
  }

  bool arrive(Phase phase, double log_weight) override {
    if (steps_ < length_) {
      leave(phase, true);
      return false;
    }
    if (std::log(random_.uniform()) < log_weight) chosen_ = std::move(phase);
    return true;
  }

  double length_ = 0;
};

/// Multinomial NUTS, with a stack of spans in place of recursion.
class NoUTurn final : public Transition {
 public:
  using Transition::Transition;

 private:
  /// Adjacent leaves, in the order in which they were built.
  struct Span {
    VectorXd first;
    VectorXd last;
    VectorXd rho;  ///< The sum of the momenta.
    double log_weight = 0;
    int leaves = 1;
    Phase candidate;
  };

  static bool turns(const Span& a, const Span& b) {
    const auto apart = [](const VectorXd& from, const VectorXd& to, const VectorXd& rho) {
      return from.dot(rho) > 0 && to.dot(rho) > 0;
    };
    return !apart(a.first, b.last, a.rho + b.rho) || !apart(a.first, b.first, a.rho + b.first) ||
           !apart(a.last, b.last, b.rho + a.last);
  }

  Phase& growing_end() { return ends_[forwards_ ? 1 : 0]; }

  void depart() override {
    ends_ = {chosen_, chosen_};
    rho_ = chosen_.momentum;
    begin_doubling();
  }

  void begin_doubling() {
    forwards_ = random_.uniform() < 0.5;
    leave(growing_end(), forwards_);
  }

  bool arrive(Phase phase, double log_weight) override {
    Span span{phase.momentum, phase.momentum, phase.momentum, log_weight, 1, phase};
    for (; !stack_.empty() && stack_.back().leaves == span.leaves; stack_.pop_back()) {
      Span& earlier = stack_.back();
      if (turns(earlier, span)) return true;
      const double total = log_sum(earlier.log_weight, span.log_weight);
      if (std::log(random_.uniform()) < earlier.log_weight - total) {
        span.candidate = std::move(earlier.candidate);
      }
      span.first = std::move(earlier.first);
      span.rho += earlier.rho;
      span.log_weight = total;
      span.leaves *= 2;
    }
    if (span.leaves == 1 << depth_) return join_orbit(span, std::move(phase));
    stack_.push_back(std::move(span));
    leave(phase, forwards_);
    return false;
  }

  bool join_orbit(const Span& span, Phase end) {
    if (std::log(random_.uniform()) < span.log_weight - log_weight_) chosen_ = span.candidate;
    const Span orbit{ends_[forwards_ ? 0 : 1].momentum, growing_end().momentum, rho_};
    if (++depth_ == settings_.max_depth || turns(orbit, span)) return true;
    log_weight_ = log_sum(log_weight_, span.log_weight);
    rho_ += span.rho;
    growing_end() = std::move(end);
    begin_doubling();
    return false;
  }

  std::array<Phase, 2> ends_;  ///< The orbit's earliest and latest.
  VectorXd rho_;
  double log_weight_ = 0;
  bool forwards_ = true;
  std::vector<Span> stack_;
};

}  // namespace

std::unique_ptr<Transition> Transition::start(const Site& from, const Settings& settings,
                                              const Random& random) {
  if (settings.algorithm == HamiltonianOptions::Algorithm::hmc) {
    return std::make_unique<FixedPath>(from, settings, random);
  }
  return std::make_unique<NoUTurn>(from, settings, random);
}

Transition::Transition(const Site& from, const Settings& settings, const Random& random)
    : settings_(settings),
      random_(random),
      chosen_{from, random_.normal(from.position.size())},
      pending_(chosen_) {
  settings_.step_size *= 1 + kStepJitter * (2 * random_.uniform() - 1);
  if (settings.mirror) {
    pending_.site.position = settings.mirror->position;
  } else {
    redraw_coordinate();
  }
}

void Transition::redraw_coordinate() {
  pending_.site.position = chosen_.site.position;
  pending_.site.position[settings_.jump_coordinate] = random_.normal();
}

bool Transition::may_move(const Site& from, const Site& to) const {
  return !settings_.upholds || from.position == to.position ||
         settings_.upholds(from.position, to.position);
}

void Transition::settle_jump(Site proposal, double log_prior_ratio) {
  const auto without_prior = [](const Site& site) {
    return site.log_density + site.position.squaredNorm() / 2;
  };
  const double gain = without_prior(proposal) - without_prior(chosen_.site) + log_prior_ratio;
  if (std::log(random_.uniform()) < gain && may_move(chosen_.site, proposal)) {
    chosen_.site = std::move(proposal);
  }
  departure_ = chosen_;
  start_energy_ = chosen_.energy();
  start_smoothed_energy_ = chosen_.smoothed_energy();
}

void Transition::leave(const Phase& from, bool forwards) {
  const Eigen::MatrixXd& scale = *settings_.scale;
  step_ = forwards ? settings_.step_size : -settings_.step_size;
  pending_.momentum = from.momentum + step_ / 2 * (scale.transpose() * from.site.gradient);
  pending_.site.position = from.site.position + step_ * (scale * pending_.momentum);
}

bool Transition::accept(Site site) {
  if (const auto mirror = std::exchange(settings_.mirror, std::nullopt)) {
    settle_jump(std::move(site), mirror->log_prior_ratio);
    redraw_coordinate();
    return false;
  }
  if (std::exchange(jumping_, false)) {
    settle_jump(std::move(site), 0);
    depart();
    return false;
  }
  if (!complete_step(std::move(site))) return false;
  if (!may_move(departure_.site, chosen_.site)) chosen_ = departure_;
  return true;
}

bool Transition::complete_step(Site site) {
  ++steps_;
  Phase phase{std::move(site), pending_.momentum};
  phase.momentum += step_ / 2 * (settings_.scale->transpose() * phase.site.gradient);
  const double error = phase.smoothed_energy() - start_smoothed_energy_;
  diverged_ = !(error < kDivergence);
  if (diverged_) return true;
  acceptance_sum_ += std::min(1.0, std::exp(-error));
  const double log_weight = start_energy_ - phase.energy();
  return arrive(std::move(phase), log_weight);
}

Draw Transition::statistics() const {
  return {.energy = chosen_.energy(),
          .acceptance = acceptance_sum_ / steps_,
          .steps = steps_,
          .depth = depth_,
          .diverged = diverged_};
}

}  // namespace ligeia
