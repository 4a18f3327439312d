#include <mutex>

#include "bindings.hpp"
#include "ligeia/analysis/config.hpp"
#include "ligeia/samplers/evidence.hpp"
#include "ligeia/samplers/monitored_problem.hpp"

namespace ligeia::python {
namespace {

using namespace py::literals;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// One of Evaluation's members, for a batch.
MatrixXd gather(const std::vector<Evaluation>& all, VectorXd Evaluation::* member) {
  MatrixXd rows(all.size(), all.empty() ? 0 : (all[0].*member).size());
  for (Index i = 0; i < rows.rows(); ++i) rows.row(i) = all[i].*member;
  return rows;
}

VectorXd gather(const std::vector<Evaluation>& all, double Evaluation::* member) {
  return VectorXd::NullaryExpr(std::ssize(all), [&](Index i) { return all[i].*member; });
}

struct Evaluations {
  std::vector<Evaluation> all;
};

/// Python's threads take turns at it.
class SharedProblem {
 public:
  explicit SharedProblem(SirenProblem given) : problem(std::move(given)) {}

  Evaluations evaluate(const MatrixXd& points, const Request& request) {
    constexpr Index kPointsPerPoll = 64;
    if (points.cols() != problem.prior().dimension())
      throw py::value_error("points must have one column for each free parameter");
    Evaluations results;
    const Index each = problem.likelihood().options().gpu ? points.rows() : kPointsPerPoll;
    for (Index first = 0; first < points.rows(); first += each) {
      if (PyErr_CheckSignals() != 0) throw py::error_already_set();
      const py::gil_scoped_release release;
      const std::scoped_lock turn(mutex_);
      const c10::InferenceMode whatever_the_callers(false);
      std::ranges::move(
          problem.evaluate(points.middleRows(first, std::min(each, points.rows() - first)),
                           request),
          std::back_inserter(results.all));
    }
    return results;
  }

  SirenProblem problem;

 private:
  std::mutex mutex_;
};

/// Takes points [B, D] and whether gradients are wanted, and gives ln L [B] and those [B, D].
using LogLikelihood = std::function<std::pair<VectorXd, MatrixXd>(const MatrixXd&, bool)>;

class FunctionProblem final : public Problem {
 public:
  FunctionProblem(Prior prior, LogLikelihood function)
      : prior_(std::move(prior)), function_(std::move(function)) {}

  [[nodiscard]] const Prior& prior() const override { return prior_; }

  std::vector<Evaluation> evaluate(const MatrixXd& points, const Request& request) override {
    const bool with_gradients = request.kind != Request::Kind::value;
    const auto [values, gradients] = function_(points, with_gradients);
    std::vector<Evaluation> results(points.rows());
    for (Index i = 0; i < points.rows(); ++i) {
      Evaluation& result = results[i];
      result.log_likelihood = result.smoothed_log_likelihood = values[i];
      if (with_gradients) result.force = result.gradient = gradients.row(i);
      result.margin_gradients.resize(0, points.cols());
    }
    return results;
  }

 private:
  Prior prior_;
  LogLikelihood function_;
};

Samples sample_function(const SamplingConfig& config, const LogLikelihood& function,
                        std::uint64_t seed) {
  FunctionProblem problem(config.prior, function);
  LongJob job;
  MonitoredProblem monitored(problem, job.interrupted());
  try {
    Samples samples = sample(monitored, config.sampler, seed).samples;
    if (!samples.evidence && samples.converged)
      samples.evidence = estimate_evidence(monitored, samples, seed);
    return samples;
  } catch (const Interrupted&) {
    job.finish();
    throw;
  }
}

/// Eigen does not check sizes.
template <class Result, class... Vectors>
auto checked(Result (Prior::*method)(const Vectors&...) const) {
  return [method](const Prior& prior, const Vectors&... vectors) {
    if (((vectors.size() != prior.dimension()) || ...))
      throw py::value_error("a point must have one value for each free parameter");
    return (prior.*method)(vectors...);
  };
}

double log_coupling(const Prior& prior, const VectorXd& point) {
  double total = checked(&Prior::log_density)(prior, point);
  for (Index i = 0; i < point.size() && std::isfinite(total); ++i)
    total -= prior.distribution(i).log_density(point[i]);
  return total;
}

void bind_distribution(py::module_& module) {
  py::class_<Distribution>(module, "Distribution")
      .def_property_readonly("kind",
                             [](const Distribution& self) {
                               constexpr std::array kNames{"uniform", "log_uniform", "normal",
                                                           "tabulated"};
                               return kNames.at(static_cast<std::size_t>(self.kind));
                             })
      .def_readonly("low", &Distribution::low)
      .def_readonly("high", &Distribution::high)
      .def_readonly("mean", &Distribution::mean)
      .def_readonly("sigma", &Distribution::sigma)
      .def_property_readonly("table", [](const Distribution& self) {
        return self.table ? std::optional<MatrixXd>(*self.table) : std::nullopt;
      });
}

void bind_prior(py::module_& module) {
  py::class_<Prior>(module, "Prior")
      .def_property_readonly("distributions",
                             [](const Prior& prior) {
                               std::vector<Distribution> all(prior.dimension());
                               for (Index i = 0; i < prior.dimension(); ++i)
                                 all[i] = prior.distribution(i);
                               return all;
                             })
      .def("log_coupling", log_coupling, "point"_a)
      .def_property_readonly("names", &Prior::names)
      .def(
          "draw",
          [](const Prior& prior, std::size_t count, std::uint64_t seed) {
            Random random{seed};
            MatrixXd points(count, prior.dimension());
            for (auto row : points.rowwise()) row = prior.draw(random);
            return points;
          },
          "count"_a, "seed"_a)
      .def("log_density", checked(&Prior::log_density), "point"_a)
      .def("log_density_gradient", checked(&Prior::log_density_gradient), "point"_a)
      .def("allows", checked(&Prior::allows), "point"_a)
      .def("from_unit_cube", checked(&Prior::from_unit_cube), "levels"_a)
      .def("from_unbounded", checked(&Prior::from_unbounded), "position"_a)
      .def("to_unbounded", checked(&Prior::to_unbounded), "point"_a)
      .def("pull_back", checked(&Prior::pull_back), "position"_a, "gradient"_a);
}

void bind_evaluations(py::module_& module) {
  py::class_<Evaluations> evaluations(module, "Evaluations");
  const auto add = [&](const char* name, auto member) {
    evaluations.def_property_readonly(
        name, [member](const Evaluations& self) { return gather(self.all, member); });
  };
  add("log_likelihood", &Evaluation::log_likelihood);
  add("margins", &Evaluation::margins);
  add("smoothed_log_likelihood", &Evaluation::smoothed_log_likelihood);
  add("smoothed_margins", &Evaluation::smoothed_margins);
  add("force", &Evaluation::force);
  add("gradient", &Evaluation::gradient);
  evaluations.def_property_readonly("stable", [](const Evaluations& self) -> VectorXd {
    return VectorXd::NullaryExpr(std::ssize(self.all), [&](Index i) {
      const Evaluation& one = self.all[i];
      return one.passes() || std::isnan(one.log_likelihood) ? one.log_likelihood : -HUGE_VAL;
    });
  });
  evaluations.def_property_readonly("margin_gradients", [](const Evaluations& self) {
    std::vector<MatrixXd> all(self.all.size());
    std::ranges::transform(self.all, all.begin(), &Evaluation::margin_gradients);
    return all;
  });
}

}  // namespace

void bind_problems(py::module_& module) {
  using Kind = Request::Kind;
  bind_distribution(module);
  bind_prior(module);
  bind_evaluations(module);
  py::class_<SharedProblem>(module, "Problem")
      .def(py::init([](const Config& config, int threads) {
        const LongJob job;
        return std::make_unique<SharedProblem>(load_problem(config, threads));
      }))
      .def("with_rule",
           [](const SharedProblem& self, bool variance) {
             const LongJob job;
             using Rule = Stability::Rule;
             SirenProblem other(self.problem.likelihood(), self.problem.prior(),
                                {.rule = variance ? Rule::variance : Rule::none});
             other.set_accuracy(self.problem.accuracy());
             return std::make_unique<SharedProblem>(std::move(other));
           })
      .def("values",
           [](SharedProblem& self, const MatrixXd& points) { return self.evaluate(points, {}); })
      .def("gradients",
           [](SharedProblem& self, const MatrixXd& points) {
             return self.evaluate(points, {.kind = Kind::gradients});
           })
      .def("forces",
           [](SharedProblem& self, const MatrixXd& points, double smoothing, double penalty) {
             return self.evaluate(points, {Kind::force, smoothing, penalty});
           });

  py::class_<SamplingConfig>(module, "SamplingConfig")
      .def(py::init(&read_sampling_config))
      .def_readonly("prior", &SamplingConfig::prior)
      .def_readonly("fixed", &SamplingConfig::fixed)
      .def("sample", sample_function);
  py::class_<Samples>(module, "Samples")
      .def_readonly("points", &Samples::points)
      .def_readonly("chains", &Samples::chains)
      .def_readonly("converged", &Samples::converged)
      .def_readonly("statistics", &Samples::statistics)
      .def_property_readonly("diagnostics",
                             [](const Samples& self) { return self.diagnostics.dump(); })
      .def_property_readonly("log_evidence", [](const Samples& self) -> py::object {
        if (!self.evidence) return py::none();
        return py::make_tuple(self.evidence->log_evidence.value, self.evidence->log_evidence.error);
      });
}

}  // namespace ligeia::python
