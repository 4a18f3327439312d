#include "stand_in.hpp"

#include <cmath>

namespace ligeia {

std::vector<Evaluation> StandIn::evaluate(const Eigen::MatrixXd& points, const Request& request) {
  Request rough = request;
  rough.of_stand_in = true;
  return exact_->evaluate(points, rough);
}

Corrector::Verdict Corrector::judge(const Eigen::VectorXd& position) {
  const Prior& prior = problem_->prior();
  const Eigen::VectorXd point = prior.from_unbounded(position);
  const Evaluation exact = problem_->exact().evaluate(point.transpose(), {})[0];
  const Evaluation rough = problem_->evaluate(point.transpose(), {})[0];
  const double log_ratio = exact.log_likelihood - penalty(exact.margins, penalty_) -
                           rough.log_likelihood + penalty(rough.margins, penalty_);
  if (!std::isfinite(log_ratio)) return {.position = position, .log_ratio = -HUGE_VAL};
  const bool allowed = (prior.margins(point).array() <= 0).all();
  return {position, log_ratio, allowed && exact.passes(), allowed && rough.passes()};
}

const Corrector::Verdict& Corrector::stand_at(const Eigen::VectorXd& position) {
  if (!here_ || here_->position != position) here_ = judge(position);
  return *here_;
}

bool Corrector::settle(const Eigen::VectorXd& from, Verdict to, bool allowed, Random& random) {
  const double before = stand_at(from).log_ratio;
  ++moves;
  // A chain that warm-up has left where the exact density is zero takes any way out.
  if (!allowed || (std::isfinite(before) && std::log(random.uniform()) >= to.log_ratio - before))
    return false;
  if (std::isfinite(to.log_ratio) && (to.passes || !to.passes_stand_in)) ++upheld;
  here_ = std::move(to);
  return true;
}

bool Corrector::upholds(const Eigen::VectorXd& from, const Eigen::VectorXd& to, Random& random) {
  return settle(from, judge(to), true, random);
}

bool Corrector::upholds_inside(const Eigen::VectorXd& from, const Eigen::VectorXd& to,
                               Random& random) {
  if (!passes(from)) return false;
  const Verdict verdict = judge(to);
  return settle(from, verdict, verdict.passes, random);
}

bool Corrector::passes(const Eigen::VectorXd& position) { return stand_at(position).passes; }

}  // namespace ligeia
