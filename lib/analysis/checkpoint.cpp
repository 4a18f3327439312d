#include "checkpoint.hpp"

#include <boost/crc.hpp>
#include <fstream>
#include <nlohmann/json.hpp>

#include "data/files.hpp"
#include "ligeia/core/error.hpp"

template <int Columns>
struct nlohmann::adl_serializer<Eigen::Matrix<double, Eigen::Dynamic, Columns>> {
  using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Columns>;

  static void to_json(json& out, const Matrix& matrix) {
    out = {matrix.cols(), std::vector(matrix.data(), matrix.data() + matrix.size())};
  }
  static void from_json(const json& in, Matrix& matrix) {
    const auto columns = in.at(0).get<Eigen::Index>();
    const auto values = in.at(1).get<std::vector<double>>();
    matrix = Matrix::Map(values.data(), std::ssize(values) / std::max<Eigen::Index>(columns, 1),
                         columns);
  }
};

namespace ligeia {

// These names are the file format: a change needs a new kFormatVersion and a migration.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Draw, point, log_likelihood, energy, acceptance, steps, depth,
                                   diverged)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WarmupSample, position, gradient, log_density, gap, inside)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StepSizeSearch, centre, current, average, shortfall, count)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Chain, position, step, previous_window, window, draws,
                                   divergences)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Tuning, scale, step_size, smoothing, penalty)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(EvaluationCounts, value, gradient, not_a_number)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Convergence, r_hat, ess_bulk, ess_tail)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HamiltonianState, chains, tuning, transitions, first_kept,
                                   evaluations, worst, checked_draws)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Audit, refinement, differences, spread)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Checkpoint, analysis, seed, refinement, seconds, audits, sampler)

namespace {

using Json = nlohmann::json;

constexpr int kFormatVersion = 1;
constexpr std::string_view kTitle = "ligeia-checkpoint";

std::uint32_t crc(const std::string& bytes) {
  boost::crc_32_type sum;
  sum.process_bytes(bytes.data(), bytes.size());
  return sum.checksum();
}

}  // namespace

void write_checkpoint(const Checkpoint& checkpoint, const std::filesystem::path& file) {
  std::string body;
  Json::to_cbor(Json(checkpoint), body);
  replace_file(file, fmt::format("{} {} {}\n", kTitle, kFormatVersion, crc(body)) + body);
}

Checkpoint read_checkpoint(const std::filesystem::path& file) {
  std::ifstream stream(file, std::ios::binary);
  std::string title;
  int version = 0;
  std::uint32_t expected = 0;
  (stream >> title >> version >> expected).ignore();
  if (title == kTitle && version > kFormatVersion) {
    throw InputError("it has format {}, from a later Ligeia; resume with that", version);
  }
  const std::string body(std::istreambuf_iterator<char>(stream), {});
  if (title != kTitle || body.empty() || crc(body) != expected) {
    throw InputError("it is cut short or damaged; restore it, or start again with --overwrite");
  }
  return Json::from_cbor(body).get<Checkpoint>();
}

}  // namespace ligeia
