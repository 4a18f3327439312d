#include "results.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/counting.hpp"
#include "data/files.hpp"
#include "ligeia/samplers/evidence.hpp"
#include "ligeia/samplers/weights.hpp"
#include "population_summary.hpp"
#include "report.hpp"

namespace ligeia {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using Json = nlohmann::ordered_json;

/// Of an audit's draws, so many are always checked on the whole catalogue.
constexpr Index kWholeAudits = 2;
constexpr std::size_t kListedEvents = 5;
/// A draw is at the cut within this margin of it: 10% of the variance or of N_eff.
constexpr double kNearCut = -0.1;
/// Keeps this file's random numbers apart from a sampler's with the same seed.
constexpr std::uint64_t kStream = ~std::uint64_t{2};

/// What is known of each draw, chain after chain.
struct Draws {
  Draws(const Samples& found, SirenProblem& problem)
      : samples(found),
        terms(terms_at(found.points, problem)),
        parameters(problem.likelihood().population().free_parameters()) {
    for (const std::string& name : problem.likelihood().catalog().names()) {
      events.push_back(Json::parse(to_text(name)));
    }
  }

  const Samples& samples;
  SirenProblem::Terms terms;
  std::vector<ParameterInfo> parameters;
  std::vector<std::string> events;
};

Json describe_parameters(const Draws& draws) {
  Json all;
  for (Index i = 0; i < draws.samples.points.cols(); ++i) {
    all[draws.parameters[i].name] = describe_parameter(
        draws.samples.parameter(i), draws.samples.convergence(i), draws.parameters[i].unit);
  }
  return all;
}

Json describe_evidence(const Evidence& evidence) {
  return {{"log_evidence", evidence.log_evidence.value},
          {"log_evidence_error", evidence.log_evidence.error},
          {"stable_fraction", evidence.stable_fraction.value},
          {"stable_fraction_error", evidence.stable_fraction.error}};
}

Json describe_variance(const Draws& draws) {
  const VectorXd means = draws.terms.variances.colwise().mean();
  std::vector<Index> order = counting(std::ssize(draws.events));
  std::ranges::stable_sort(order, std::greater(), [&](Index event) { return means[event]; });
  order.resize(std::min(order.size(), kListedEvents));
  Json largest = Json::array();
  for (const Index event : order) {
    largest.push_back({{"event", draws.events[event]}, {"mean", means[event]}});
  }
  const MatrixXd& scores = draws.terms.scores;
  const auto near = (scores.rightCols(scores.cols() - 1).array() > kNearCut).rowwise().any();
  return {{"mean", means.sum()},
          {"mean_from_injections", means[means.size() - 1]},
          {"share_at_cut", near.cast<double>().mean()},
          {"largest_events", largest}};
}

/// Each draw's R0. The scale-free likelihood has it marginalised under a prior 1 / R0, so that the
/// expected number of detections has a Gamma distribution.
VectorXd draw_rates(const Draws& draws, const Likelihood& likelihood, Random random) {
  const Population& population = likelihood.population();
  const MatrixXd& points = draws.samples.points;
  if (population.fixed.contains("R0"))
    return VectorXd::Constant(points.rows(), population.fixed.at("R0"));
  if (population.model.poisson)
    return points.col(std::ranges::find(population.free, "R0") - population.free.begin());
  const Catalog& catalog = likelihood.catalog();
  const auto events = static_cast<double>(catalog.events.size());
  VectorXd rates =
      (draws.terms.log_terms.rightCols<1>() / events).array().exp() / catalog.injections.exposure();
  for (double& rate : rates) rate *= random.gamma(events);
  return rates;
}

VariableGroup per_draw(const char* name, const Samples& samples, std::vector<Variable> variables) {
  return {name,
          {{"chain", counting<Index>(samples.chains)},
           {"draw", counting(samples.points.rows() / samples.chains)}},
          std::move(variables)};
}

VariableGroup tabulate_parameters(const Draws& draws) {
  VariableGroup group = per_draw("posterior", draws.samples, {});
  for (Index i = 0; i < draws.samples.points.cols(); ++i) {
    const ParameterInfo& info = draws.parameters[i];
    group.variables.push_back(
        {info.name, draws.samples.points.col(i), Variable::Kind::real, {{"latex", info.latex}}});
    if (!info.unit.empty()) group.variables.back().attributes["units"] = info.unit;
  }
  return group;
}

VariableGroup tabulate_statistics(const Draws& draws, const Prior& prior) {
  using Kind = Variable::Kind;
  const MatrixXd& points = draws.samples.points;
  const auto& [log_terms, variances, scores] = draws.terms;
  const VectorXd log_prior = VectorXd::NullaryExpr(
      points.rows(), [&](Index i) { return prior.log_density(points.row(i)); });
  const Index events = std::ssize(draws.events);
  const std::vector<std::string> by_event{"chain", "draw", "event"};
  VariableGroup group =
      per_draw("sample_stats", draws.samples,
               {{"lp", scores.col(0) + log_prior},
                {"log_prior", log_prior},
                {"total_log_likelihood", log_terms.rowwise().sum()},
                {"total_variance", variances.rowwise().sum()},
                {"event_log_likelihood", log_terms.leftCols(events), Kind::single, {}, by_event},
                {"event_variance", variances.leftCols(events), Kind::single, {}, by_event},
                {"selection_log_likelihood", log_terms.col(events)},
                {"selection_variance", variances.col(events)}});
  group.axes["event"] = draws.events;
  // The types that ArviZ expects of these names.
  const std::map<std::string, Kind> kinds{
      {"diverging", Kind::boolean}, {"tree_depth", Kind::integer}, {"n_steps", Kind::integer}};
  for (const auto& [name, values] : draws.samples.statistics) {
    group.variables.push_back({name, values, kinds.contains(name) ? kinds.at(name) : Kind::real});
  }
  return group;
}

void add_population(const Draws& draws, const Likelihood& likelihood, std::uint64_t seed,
                    Json& findings, std::vector<VariableGroup>& groups) {
  const Samples& samples = draws.samples;
  const VectorXd rates = draw_rates(draws, likelihood, {seed, kStream, 0});
  if (!likelihood.population().model.poisson) {
    const Samples of_rates{
        .points = rates, .chains = samples.chains, .resampled_ess = samples.resampled_ess};
    findings["R0"] = describe_parameter(rates, of_rates.convergence(0), "1/Gpc^3/yr");
    groups.push_back(per_draw("derived", samples,
                              {{"R0", rates, Variable::Kind::real, {{"units", "1/Gpc^3/yr"}}}}));
  }
  groups.push_back(tabulate_population(likelihood.population(), likelihood.catalog().injections,
                                       samples.points, rates, likelihood.options().threads,
                                       findings));
}

/// In PolyChord's layout, which anesthetic reads.
void write_dead_points(const Draws& draws, const std::filesystem::path& folder) {
  std::string rows;
  for (const auto& row : draws.samples.dead_birth.rowwise())
    rows += fmt::format("{}\n", fmt::join(row, " "));
  replace_file(folder / kDeadBirthName, rows);
  std::string names;
  for (const ParameterInfo& info : draws.parameters)
    names += fmt::format("{} {}\n", info.name, info.latex);
  replace_file(folder / kParameterNamesName, names);
}

std::string report(const Json& summary, const Samples& samples, const Prior& prior) {
  const auto hubble = std::ranges::find(prior.names(), "H0");
  if (hubble == prior.names().end()) return format_summary(summary);
  return format_histogram("H0 (km/s/Mpc)", samples.parameter(hubble - prior.names().begin())) +
         format_summary(summary);
}

}  // namespace

SirenProblem::Terms terms_at(const MatrixXd& points, SirenProblem& problem) {
  using Eigen::placeholders::all;
  std::vector<Index> distinct;
  std::vector<Index> places;
  for (Index i = 0; i < points.rows(); ++i) {
    if (i == 0 || points.row(i) != points.row(i - 1)) distinct.push_back(i);
    places.push_back(std::ssize(distinct) - 1);
  }
  const auto [log_terms, variances, scores] = problem.terms(points(distinct, all));
  return {log_terms(places, all), variances(places, all), scores(places, all)};
}

Audit audit(SirenProblem& problem, const MatrixXd& points, Index most) {
  const Index count = std::min(most, points.rows());
  const MatrixXd audited =
      points(Eigen::seqN(0, count, points.rows() / count), Eigen::placeholders::all);
  const auto described = [&](const VectorXd& errors) {
    return Audit{.refinement = problem.accuracy(),
                 .differences = {errors.begin(), errors.end()},
                 .spread = std::sqrt((errors.array() - errors.mean()).square().mean())};
  };
  if (problem.values_are_dear() && count > kWholeAudits) {
    // A stand-in has the whole's errors and noise besides, so it passes the less easily.
    VectorXd errors = problem.errors(audited, /*of_stand_in=*/true);
    errors.head(kWholeAudits) = problem.errors(audited.topRows(kWholeAudits));
    if (Audit cheap = described(errors); cheap.spread <= SirenProblem::kMaxError) return cheap;
  }
  return described(problem.errors(audited));
}

void add_evidence(Problem& problem, Samples& samples, std::uint64_t seed,
                  const RunOptions& options) {
  options.tell({.status = "estimating the evidence"});
  try {
    samples.evidence = estimate_evidence(problem, samples, seed);
  } catch (const InputError&) {
    // Chains can climb to a region that a survey of the prior misses. Their draws still hold.
    options.tell(
        {.status = "No evidence: too little of the prior is stable to measure", .notice = true});
  }
}

void correct_evidence(Samples& samples, const Audit& audit) {
  if (!samples.evidence) return;
  const auto count = std::ssize(audit.differences);
  auto& [value, error] = samples.evidence->log_evidence;
  value += log_sum(-Eigen::ArrayXd::Map(audit.differences.data(), count)) - std::log(count);
  error = std::hypot(error, audit.spread / std::sqrt(count));
}

RunResult write_results(const Config& config, const Provenance& provenance, const Samples& samples,
                        const std::vector<Audit>& audits, SirenProblem& problem,
                        const std::filesystem::path& folder) {
  const Draws draws(samples, problem);
  Json findings{{"parameters", describe_parameters(draws)}};
  if (samples.evidence) findings.update(describe_evidence(*samples.evidence));
  findings["sampler"] = {{"chains", samples.chains},
                         {"draws", samples.points.rows() / samples.chains}};
  findings["sampler"].update(samples.diagnostics);
  findings["variance"] = describe_variance(draws);
  for (const Audit& audit : audits) {
    findings["audits"].push_back({{"refinement", audit.refinement},
                                  {"spread", audit.spread},
                                  {"differences", audit.differences}});
  }
  std::vector groups{tabulate_parameters(draws), tabulate_statistics(draws, problem.prior())};
  const Likelihood& likelihood = problem.likelihood();
  if (!likelihood.catalog().events.empty()) {
    // A joint factor need not keep the density normalised.
    if (!likelihood.population().model.joint)
      add_population(draws, likelihood, provenance.seed, findings, groups);
    groups.push_back(
        reweight_events(problem, samples.points, draws.events, {provenance.seed, kStream, 1}));
    groups.push_back(predict_detections(problem, samples.points, {provenance.seed, kStream, 2}));
  }
  const Json summary = make_summary(config, provenance, findings);
  write_posterior(groups, to_text(summary), folder / kPosteriorName);
  std::vector<std::string> written{kPosteriorName};
  if (samples.dead_birth.size() > 0) {
    write_dead_points(draws, folder);
    written.insert(written.end(), {kDeadBirthName, kParameterNamesName});
  }
  finish_folder(folder, written, summary);
  return {
      .status = samples.converged ? RunResult::Status::converged : RunResult::Status::not_converged,
      .summary = summary,
      .report = report(summary, samples, config.prior)};
}

}  // namespace ligeia
