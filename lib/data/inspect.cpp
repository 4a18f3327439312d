#include <algorithm>
#include <map>

#include "injection_file.hpp"
#include "known_events.hpp"
#include "ligeia/core/error.hpp"
#include "ligeia/samplers/diagnostics.hpp"

namespace ligeia {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxShown = 20;

/// `describe()`, or why it failed.
template <class Describe>
std::string attempt(const Describe& describe) {
  try {
    return describe();
  } catch (const InputError& error) {
    return fmt::format("cannot be read so: {}", error.what());
  }
}

std::string describe(const MergerSamples& samples) {
  const auto median = [](const std::vector<double>& values) {
    return quantile(Eigen::VectorXd::Map(values.data(), std::ssize(values)), 0.5);
  };
  return fmt::format(
      "{} rows{}{}; median detector-frame masses {:.3g} and {:.3g} Msun, at {:.4g} Mpc",
      samples.size(), samples.has_spins() ? ", spins" : "",
      samples.ra.empty() ? "" : ", sky positions", median(samples.mass_1), median(samples.mass_2),
      median(samples.distance));
}

std::string describe(const InjectionSet& set) {
  std::map<Run, std::size_t> runs;
  for (const double run : set.run) ++runs[static_cast<Run>(std::clamp(run, 0.0, 255.0))];
  std::string text =
      fmt::format("{}\n    of {} generated in {:.5g} years", describe(set.injections.found),
                  set.injections.generated, set.injections.analysis_years);
  for (const auto [run, count] : runs) text += fmt::format("; {} from {}", count, run_name(run));
  return text;
}

std::string inspect_injections(const fs::path& file, const std::string& layout) {
  const auto at = [&](const Threshold& threshold) {
    return describe(read_injections(file, threshold, kUnknown, {.spins = Need::if_present}));
  };
  if (layout == "plain") return fmt::format("Found injections in the plain layout\n  {}\n", at({}));
  return fmt::format(
      "Injections in the layout \"{}\"\n  At a FAR under 1 per year: {}\n  At an SNR over 11: {}\n",
      layout, attempt([&] { return at({.far = 1}); }), attempt([&] { return at({.snr = 11}); }));
}

std::string inspect_events(const EventFile& file) {
  const bool plain = file.layout == EventFile::Layout::plain;
  const Names labels = file.labels();
  std::string text = fmt::format("Posterior samples in the {} layout{}\n", file.layout_name(),
                                 plain ? fmt::format(", of {} events", labels.size()) : "");
  for (const std::string& label : std::span(labels).first(std::min(labels.size(), kMaxShown))) {
    const auto read = [&](const StatedPrior& stated) {
      return read_event(file, label, stated, {Need::if_present, Need::if_present});
    };
    // Only a fault in the samples themselves makes this no event file.
    const ReadEvent samples = in_context(label.empty() ? "as an event" : fmt::format("{:?}", label),
                                         [&] { return read({"euclidean", !plain}); });
    text +=
        fmt::format("  {}{}\n    prior: {}\n", label.empty() ? "" : fmt::format("{:?}: ", label),
                    describe(samples.samples), attempt([&] { return read({}).prior; }));
  }
  if (labels.size() > kMaxShown) text += fmt::format("  and {} more\n", labels.size() - kMaxShown);
  if (plain || labels.size() == 1) return text;
  return text + fmt::format("With no events.labels: {}\n",
                            attempt([&] { return fmt::format("{:?}", choose_label(file, {})); }));
}

}  // namespace

std::string inspect_file(const fs::path& file) {
  return in_context(file.string(), [&] {
    if (const std::string layout = injection_layout(file); !layout.empty())
      return inspect_injections(file, layout);
    std::string text;
    with_event_file(file, [&](const EventFile& events) { text = inspect_events(events); });
    return text;
  });
}

}  // namespace ligeia
