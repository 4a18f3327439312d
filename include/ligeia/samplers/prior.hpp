#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "ligeia/core/inequality.hpp"
#include "ligeia/core/random.hpp"

namespace ligeia {

/// The prior of one parameter, on [low, high].
struct Distribution {
  enum class Kind : std::uint8_t { uniform, log_uniform, normal, tabulated };
  Kind kind = Kind::uniform;
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
  double mean = 0;   ///< Of a normal, before it is cut to [low, high].
  double sigma = 1;  ///< Likewise.
  /// Of a tabulated density, which is linear between rows: a value, the density and the level.
  std::shared_ptr<const Eigen::ArrayX3d> table;

  /// `values` rise, and `densities` need not be normalised. Throws InputError.
  static Distribution tabulated(const std::vector<double>& values,
                                const std::vector<double>& densities);

  /// Throws InputError unless this can be normalised.
  void check() const;
  [[nodiscard]] double quantile(double level) const;
  /// The inverse of quantile().
  [[nodiscard]] double level(double value) const;
  [[nodiscard]] double log_density(double value) const;
  [[nodiscard]] double log_density_slope(double value) const;
};

struct FreeParameter {
  std::string name;
  Distribution distribution;
  /// If not empty: the prior is uniform from distribution.low up to this parameter's value.
  std::string up_to;
};

struct PriorDefinition {
  std::vector<FreeParameter> free;
  /// Constraints and the simplex may name these too.
  std::map<std::string, double> fixed;
  /// Shares that sum to at most 1. If each is uniform on [0, 1], they are uniform on the simplex.
  std::vector<std::string> simplex;
  /// They cut the prior, which is then renormalised.
  std::vector<Inequality> constraints;
};

/// A normalised prior over D parameters. Points are [D], in the order of names().
///
/// Its maps from the unit cube and from unbounded space cover the prior before constraints; a
/// point that breaks one has a positive margin.
class Prior {
 public:
  /// Throws InputError for an empty range, an unknown name, or constraints that no point meets.
  explicit Prior(const PriorDefinition& definition);

  [[nodiscard]] Eigen::Index dimension() const { return std::ssize(names_); }
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  /// Matches any letter case. Throws InputError for a name that is not a free parameter's.
  [[nodiscard]] Eigen::Index index_of(const std::string& name) const;
  /// For a parameter that reaches up to another, the widest that its prior can be.
  [[nodiscard]] const Distribution& distribution(Eigen::Index index) const {
    return distributions_[index];
  }

  /// Minus infinity outside the prior. With constraints, its constant is good to about 1e-3.
  [[nodiscard]] double log_density(const Eigen::VectorXd& point) const;
  /// The same, carried on beyond the constraints and the simplex, and its gradient.
  [[nodiscard]] double unconstrained_log_density(const Eigen::VectorXd& point) const;
  [[nodiscard]] Eigen::VectorXd log_density_gradient(const Eigen::VectorXd& point) const;
  [[nodiscard]] Eigen::VectorXd draw(Random& random) const;

  /// Whether `point` meets the constraints.
  [[nodiscard]] bool allows(const Eigen::VectorXd& point) const;
  /// The share of the unconstrained prior that does, and the most that its logarithm's error is.
  [[nodiscard]] double allowed_share() const { return allowed_share_; }
  [[nodiscard]] double allowed_share_error() const;

  [[nodiscard]] Eigen::VectorXd from_unit_cube(const Eigen::VectorXd& levels) const;
  [[nodiscard]] Eigen::VectorXd to_unit_cube(const Eigen::VectorXd& point) const;
  /// Takes a gradient with respect to the point to one with respect to `levels`.
  [[nodiscard]] Eigen::VectorXd pull_back_to_cube(const Eigen::VectorXd& levels,
                                                  const Eigen::VectorXd& gradient) const;

  /// In unbounded space the prior is a unit normal.
  [[nodiscard]] Eigen::VectorXd from_unbounded(const Eigen::VectorXd& position) const;
  [[nodiscard]] Eigen::VectorXd to_unbounded(const Eigen::VectorXd& point) const;
  [[nodiscard]] Eigen::VectorXd draw_unbounded(Random& random) const;
  /// Takes a gradient with respect to the point to one with respect to `position`.
  [[nodiscard]] Eigen::VectorXd pull_back(const Eigen::VectorXd& position,
                                          const Eigen::VectorXd& gradient) const;

  /// One for each constraint that can fail, in units of its spread under the prior: [M].
  [[nodiscard]] Eigen::VectorXd margins(const Eigen::VectorXd& point) const {
    return margin_gradients_ * point + margin_offsets_;
  }
  /// [M, D].
  [[nodiscard]] const Eigen::MatrixXd& margin_gradients() const { return margin_gradients_; }

 private:
  void add_dependent(const FreeParameter& parameter, const PriorDefinition& definition);
  /// A parameter's prior, given the others.
  [[nodiscard]] Distribution given(Eigen::Index index, const Eigen::VectorXd& point) const;
  bool add_constraint(const Inequality& constraint, const std::map<std::string, double>& fixed);
  [[nodiscard]] double measure_allowed_share() const;

  std::vector<std::string> names_;
  std::vector<Distribution> distributions_;
  std::vector<Eigen::Index> simplex_;  ///< Shares that are mapped by stick breaking.
  std::map<Eigen::Index, Eigen::Index> up_to_;
  Eigen::MatrixXd margin_gradients_;
  Eigen::VectorXd margin_offsets_;
  double allowed_share_ = 1;
  double log_constant_ = 0;
};

}  // namespace ligeia
