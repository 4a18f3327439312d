#include "checkpoint.hpp"

#include <boost/crc.hpp>
#include <fstream>
#include <nlohmann/json.hpp>

#include "data/files.hpp"
#include "ligeia/core/error.hpp"

namespace ligeia {

// These names are the file format: a change needs a new kFormatVersion and a migration.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(EvaluationCounts, value, gradient, not_a_number)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Audit, refinement, differences, spread)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Checkpoint, analysis, seed, refinement, thinning, seconds,
                                   audits, evaluations, sampler)

namespace {

using StoredJson = nlohmann::json;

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
  StoredJson::to_cbor(StoredJson(checkpoint), body);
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
  return StoredJson::from_cbor(body).get<Checkpoint>();
}

}  // namespace ligeia
