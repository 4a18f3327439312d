#include "ligeia/analysis/scan.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <boost/lexical_cast/try_lexical_convert.hpp>
#include <cmath>

#include "population_config.hpp"
#include "result_folder.hpp"

namespace ligeia {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using Eigen::placeholders::all;

constexpr double kMaxNodes = 1e6;
constexpr Index kScanBatch = 1024;
/// The audit takes so many nodes, from those within this drop of the highest.
constexpr Index kAudited = 16;
constexpr double kAuditedDrop = 10;

struct GridAxis {
  Index parameter = 0;
  VectorXd values;
};

GridAxis read_axis(const std::string& text, const Config& config, double usual_count) {
  std::vector<std::string> words;
  boost::split(words, text, boost::is_any_of("=:"));
  for (std::string& word : words) boost::trim(word);
  for (const auto& [name, value] : config.population.fixed) {
    if (same_name(name, words[0])) throw InputError("the config fixes it; give it a range there");
  }
  const Index parameter = config.prior.index_of(words[0]);
  const Distribution& prior = config.prior.distribution(parameter);
  const double tail = prior.kind == Distribution::Kind::normal ? 1e-4 : 0;
  std::array numbers{prior.quantile(tail), prior.quantile(1 - tail), usual_count};
  bool readable = words.size() != 2 && words.size() <= 4;
  for (std::size_t i = 1; readable && i < words.size(); ++i) {
    readable = boost::conversion::try_lexical_convert(words[i], numbers.at(i - 1));
  }
  const auto [low, high, count] = numbers;
  if (!readable || !std::isfinite(high - low) || low >= high || count != std::floor(count)) {
    throw InputError("write NAME, NAME=LOW:HIGH or NAME=LOW:HIGH:COUNT");
  }
  require_range("the count", count, 2, kMaxNodes);
  if (words.size() > 1 && (low < prior.low || high > prior.high)) {
    throw InputError("it leaves the prior's range [{}, {}]; widen that", prior.low, prior.high);
  }
  return {parameter,
          VectorXd::LinSpaced(static_cast<Index>(count), low, high).cwiseMin(prior.high)};
}

std::vector<GridAxis> read_axes(const Config& config, const std::vector<std::string>& given) {
  const std::vector<std::string>& texts = given.empty() ? config.prior.names() : given;
  if (texts.size() > 2) throw InputError("--vary: name one or two parameters");
  std::vector<GridAxis> axes;
  double nodes = 1;
  for (const std::string& text : texts) {
    axes.push_back(in_context(fmt::format("--vary {:?}", text), [&] {
      return read_axis(text, config, texts.size() == 1 ? 201 : 51);
    }));
    nodes *= static_cast<double>(axes.back().values.size());
  }
  if (axes.size() == 2 && axes[0].parameter == axes[1].parameter) {
    throw InputError("--vary: a parameter is named twice; name it once");
  }
  require_range("--vary: the number of nodes", nodes, 2, kMaxNodes);
  return axes;
}

/// An object of parameter values.
nlohmann::json read_values(const std::filesystem::path& at) {
  if (!std::filesystem::is_directory(at)) {
    const nlohmann::json content = in_context(at.string(), [&] { return read_json(at); });
    return content.is_array() && content.size() == 1 ? content[0] : content;
  }
  const nlohmann::json summary = read_summary(at);
  return in_context(at.string(), [&] {
    if (const auto best = Field(summary).find("best")) return best->at("parameters").json();
    nlohmann::json medians;
    const Field parameters = Field(summary).at("parameters");
    for (const auto& [name, row] : parameters.json().items()) {
      medians[name] = Field(row, name).at("median").json();
    }
    return medians;
  });
}

/// The point whose varied coordinates the grid replaces.
VectorXd read_centre(const Config& config, const std::vector<GridAxis>& axes,
                     const std::optional<std::filesystem::path>& at) {
  const nlohmann::json values = at ? read_values(*at) : nlohmann::json();
  const std::vector<ParameterInfo> free = config.population.free_parameters();
  if (at) in_context(at->string(), [&] { Field(values).allow_only(names_of(free)); });
  VectorXd centre = VectorXd::Zero(std::ssize(free));
  for (Index i = 0; i < centre.size(); ++i) {
    if (std::ranges::count(axes, i, &GridAxis::parameter) > 0) continue;
    const std::string& name = free[i].name;
    if (!at)
      throw InputError("{} is free and not varied; fix it in the config, or give a point with --at",
                       name);
    in_context(at->string(), [&] {
      centre[i] = Field(values).at(name).number();
      require_range(name, centre[i], config.prior.distribution(i).low,
                    config.prior.distribution(i).high);
    });
  }
  return centre;
}

void evaluate_grid(SirenProblem& problem, const MatrixXd& points, Scan& result) {
  result.log_likelihood.setConstant(points.rows(), -HUGE_VAL);
  result.variance.setConstant(points.rows(), std::nan(""));
  result.stable.setConstant(points.rows(), false);
  for (Index first = 0; first < points.rows(); first += kScanBatch) {
    std::vector<Index> rows;
    for (Index i = first; i < std::min(first + kScanBatch, points.rows()); ++i) {
      if (std::isfinite(problem.prior().log_density(points.row(i)))) rows.push_back(i);
    }
    if (rows.empty()) continue;
    const auto [log_terms, variances, scores] = problem.terms(points(rows, all));
    for (Index k = 0; k < scores.rows(); ++k) {
      if (!std::isfinite(scores(k, 0))) continue;
      result.log_likelihood[rows[k]] = log_terms.row(k).sum();
      result.variance[rows[k]] = variances.row(k).sum();
      result.stable[rows[k]] = (scores.row(k).tail(scores.cols() - 1).array() <= 0).all();
    }
  }
}

bool passes_audit(SirenProblem& problem, const MatrixXd& points, const Scan& result) {
  const VectorXd heights =
      result.stable.any()
          ? result.stable.select(result.log_likelihood.array(), -HUGE_VAL).matrix().eval()
          : result.log_likelihood;
  const double least = heights.maxCoeff() - kAuditedDrop;
  std::vector<Index> rows;
  for (Index i = 0; i < points.rows(); ++i) {
    if (heights[i] > least) rows.push_back(i);
  }
  if (rows.empty()) return true;
  const Index count = std::min<Index>(kAudited, std::ssize(rows));
  const MatrixXd audited = points(rows, all)(Eigen::seqN(0, count, std::ssize(rows) / count), all);
  return problem.errors(audited).cwiseAbs().maxCoeff() <= SirenProblem::kMaxError;
}

}  // namespace

std::string Scan::to_csv() const {
  std::string text = fmt::format("{},log_likelihood,variance,stable\n", fmt::join(names, ","));
  for (Index i = 0; i < nodes.rows(); ++i) {
    text += fmt::format("{:.12g},{:.5f},{:.6g},{:d}\n", fmt::join(nodes.row(i), ","),
                        log_likelihood[i], variance[i], stable[i]);
  }
  return text;
}

Scan scan(const Config& config, const ScanOptions& options) {
  const std::vector<GridAxis> axes = read_axes(config, options.varied);
  MatrixXd points = read_centre(config, axes, options.at).transpose();
  Scan result;
  std::vector<Index> columns;
  for (const auto& [parameter, values] : axes) {
    const Index before = points.rows();
    points = points.transpose()
                 .replicate(values.size(), 1)
                 .reshaped(points.cols(), Eigen::AutoSize)
                 .transpose()
                 .eval();
    points.col(parameter) = values.replicate(before, 1);
    result.names.push_back(config.prior.names()[parameter]);
    columns.push_back(parameter);
  }
  result.nodes = points(all, columns);
  SirenProblem problem = load_problem(config, options.threads);
  do {
    evaluate_grid(problem, points, result);
  } while (!passes_audit(problem, points, result) && problem.refine());
  return result;
}

}  // namespace ligeia
