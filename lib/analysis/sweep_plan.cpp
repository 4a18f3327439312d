#include "sweep_plan.hpp"

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <set>

#include "json_input.hpp"
#include "overlay.hpp"

namespace ligeia {
namespace {

using InputJson = nlohmann::json;

constexpr std::size_t kMaxRuns = 1000;
constexpr std::size_t kMaxName = 200;

std::string read_name(const Field& field) {
  const std::string name = field.text();
  const auto is_plain = [](char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; };
  const auto is_allowed = [&](char c) { return is_plain(c) || c == '_' || c == '.' || c == '-'; };
  if (!name.empty() && !(is_plain(name[0]) && std::ranges::all_of(name, is_allowed))) {
    field.fail(
        "{:?} cannot name a folder; begin with a letter or a digit, and use only those, '_', '.' "
        "and '-'",
        name.substr(0, kMaxName));
  }
  return name;
}

std::vector<SweepPlan::Run> multiply(const std::vector<SweepPlan::Run>& runs, const Field& axis) {
  const std::vector<Field> variants = axis.items();
  if (variants.empty()) axis.fail("it is empty; give a variant");
  if (runs.size() * variants.size() > kMaxRuns)
    axis.fail("the sweep has over {} runs; split it", kMaxRuns);
  std::vector<SweepPlan::Run> all;
  for (const SweepPlan::Run& run : runs) {
    for (const Field& variant : variants) {
      const std::string name = read_name(variant.at("name"));
      SweepPlan::Run& next = all.emplace_back(run);
      next.name += (next.name.empty() || name.empty() ? "" : "_") + name;
      InputJson content = next.source.content.value_or(InputJson());
      overlay(content, variant.json());
      overlay(content, {{"name", nullptr}});
      next.source.content = std::move(content);
    }
  }
  return all;
}

SweepPlan read_plan(const Field& root, ConfigSource base) {
  SweepPlan plan{.shown = {"H0"}};
  if (const auto given = root.find("show")) {
    for (const std::string& name : given->texts()) {
      if (std::ranges::none_of(plan.shown, [&](const auto& one) { return same_name(one, name); }))
        plan.shown.push_back(name);
    }
  }
  if (const auto given = root.find("statistic"))
    plan.by_mode = given->choice({"median", "mode"}) == 1;
  overlay(base.content.emplace(root.json()),
          {{"vary", nullptr}, {"show", nullptr}, {"statistic", nullptr}});
  plan.runs = {{"", base}};
  const Field vary = root.at("vary");
  std::vector<Field> axes = vary.items();
  if (!axes.empty() && axes[0].json().is_object()) axes = {vary};
  for (const Field& axis : axes) plan.runs = multiply(plan.runs, axis);
  std::set<std::string> taken{"", "jobs", "table.txt", "table.csv", "table.tex"};
  for (const SweepPlan::Run& run : plan.runs) {
    if (run.name.size() > kMaxName || !taken.insert(boost::to_lower_copy(run.name)).second) {
      vary.fail("the run's name {:?} is empty, taken or over {} characters; change it",
                run.name.substr(0, kMaxName), kMaxName);
    }
  }
  return plan;
}

}  // namespace

SweepPlan plan_sweep(const ConfigSource& source) {
  return in_context(source.file.string(), [&] {
    ConfigSource unset = source;
    unset.settings.clear();
    const InputJson content = unset.read();
    return read_plan(Field(content), source);
  });
}

}  // namespace ligeia
