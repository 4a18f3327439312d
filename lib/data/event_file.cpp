#include "event_file.hpp"

#include <algorithm>
#include <array>
#include <fstream>
#include <nlohmann/json.hpp>
#include <regex>

#include "hdf5.hpp"
#include "ligeia/data/catalog.hpp"
#include "plain_layout.hpp"

// Moving a lambda copies the HDF5 handles in it, which may throw.
// NOLINTBEGIN(bugprone-exception-escape)
namespace ligeia {
namespace {

namespace fs = std::filesystem;
using hdf5::Group;
using InputJson = nlohmann::json;
using Layout = EventFile::Layout;

constexpr std::uintmax_t kMaxJsonBytes = 2ULL << 30;
constexpr int kMaxJsonDepth = 100;

/// The priors that readers look at. Others may have texts that cannot be parsed.
bool matters(const std::string& parameter) {
  static const std::regex names(
      "luminosity_distance|[a-z_]{0,20}mass[a-z_12]{0,20}|(a|chi|tilt|cos_tilt)_[12]");
  return std::regex_match(parameter, names);
}

/// Python writes NaN and Infinity, which JSON lacks.
InputJson parse_python_json(std::string text) {
  bool quoted = false;
  int depth = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '"') quoted = !quoted;
    if (quoted) {
      if (text[i] == '\\') ++i;
      continue;
    }
    if (text[i] == '[' || text[i] == '{') ++depth;
    if (text[i] == ']' || text[i] == '}') --depth;
    if (depth > kMaxJsonDepth) throw InputError("it nests over {} deep", kMaxJsonDepth);
    for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
      if (text[i] == word[0] && text.compare(i, word.size(), word) == 0) {
        text.replace(i, word.size(), "\"\"" + std::string(word.size() - 2, ' '));
        i += word.size() - 1;
      }
    }
  }
  return InputJson::parse(text);
}

double json_number(const InputJson& value) {
  return value.is_number() ? value.get<double>() : kUnknown;
}

BilbyPriors priors_from_json(const InputJson& all) {
  BilbyPriors priors;
  for (const auto& [name, value] : all.items()) {
    if (!matters(name)) continue;
    // PESummary may wrap a text in a list.
    const InputJson& text = value.is_array() && value.size() == 1 ? value[0] : value;
    if (text.is_string()) priors[name] = BilbyPrior::parse(text);
    if (!value.is_object()) continue;
    BilbyPrior& prior = priors[name] = {value.at("__name__")};
    for (const auto& [key, argument] : value.at("kwargs").items()) {
      if (!argument.is_null())
        prior.arguments[key] = argument.is_string() ? argument.get<std::string>() : argument.dump();
    }
  }
  return priors;
}

/// From the names of the columns and `value(row, column)`.
Table table_of_rows(const Names& names, std::size_t rows,
                    const std::function<double(std::size_t, std::size_t)>& value) {
  return {names, [=](const Names& wanted) {
            Columns columns;
            for (const std::string& name : wanted) {
              const std::size_t column = std::ranges::find(names, name) - names.begin();
              columns[name].resize(rows);
              for (std::size_t row = 0; row < rows; ++row) columns[name][row] = value(row, column);
            }
            return columns;
          }};
}

std::string first_text(const Group& group, const std::string& path) {
  const Names texts =
      hdf5::has_dataset(group, path) ? hdf5::texts(group.getDataSet(path)) : Names();
  return texts.empty() ? "" : texts[0];
}

Table pesummary_samples(const Group& parent, const std::string& name) {
  if (hdf5::has_dataset(parent, name)) return hdf5::table_of(parent.getDataSet(name));
  const Names names = hdf5::texts(parent.getDataSet(name + "/parameter_names"));
  const auto values =
      std::make_shared<std::vector<double>>(hdf5::numbers(parent.getDataSet(name + "/samples")));
  const std::vector<std::size_t> shape = parent.getDataSet(name + "/samples").getDimensions();
  if (shape.size() != 2 || shape[1] != names.size())
    throw InputError("its samples do not match its parameter_names");
  return table_of_rows(names, shape[0], [=](std::size_t row, std::size_t column) {
    return (*values)[row * shape[1] + column];
  });
}

Posterior pesummary_posterior(const Group& label) {
  return {.table = [=] { return pesummary_samples(label, "posterior_samples"); },
          .priors =
              [=] {
                BilbyPriors priors;
                if (!hdf5::has_group(label, "priors/analytic")) return priors;
                const Group analytic = label.getGroup("priors/analytic");
                for (const std::string& name : analytic.listObjectNames()) {
                  const std::string text = matters(name) ? first_text(analytic, name) : "";
                  if (text.contains('(')) priors[name] = BilbyPrior::parse(text);
                }
                return priors;
              },
          .cosmology =
              [=] {
                const std::string name = first_text(label, "meta_data/meta_data/cosmology");
                return name.empty() ? "Planck15_LAL" : name;
              }};
}

/// bilby's own default is astropy's Planck15.
Posterior bilby_posterior(Table table, const std::function<InputJson()>& priors) {
  return {.table = [table = std::move(table)] { return table; },
          .priors = [=] { return priors_from_json(priors()); },
          .cosmology = [] { return "Planck15"; }};
}

void add_labelled(const Group& root, const std::string& name, EventFile& file) {
  if (hdf5::has_dataset(root, name)) {
    const Table table = hdf5::table_of(root.getDataSet(name));
    if (!name.ends_with("posterior") || table.find({"m1_detector_frame_Msun"}).empty()) return;
    file.layout = Layout::gwtc1;
    file.posteriors[name].table = [table] { return Table(table); };
  } else if (name == "posterior_samples") {
    file.layout = Layout::pesummary;
    const Group all = root.getGroup(name);
    for (const std::string& label : all.listObjectNames()) {
      file.posteriors[label].table = [=] { return pesummary_samples(all, label); };
    }
  } else if (root.getGroup(name).exist("posterior_samples")) {
    file.layout = Layout::pesummary;
    file.posteriors[name] = pesummary_posterior(root.getGroup(name));
  }
}

void fill(const Group& root, EventFile& file) {
  const Names names = root.listObjectNames();
  if (hdf5::has_group(root, "posterior") && root.exist("search_parameter_keys")) {
    file.layout = Layout::bilby;
    file.posteriors[""] = bilby_posterior(hdf5::table_of(root.getGroup("posterior")), [root] {
      const std::string text = first_text(root, "priors");
      return text.starts_with('{') ? parse_python_json(text) : InputJson::object();
    });
    return;
  }
  for (const std::string& name : names) add_labelled(root, name, file);
  if (file.layout != Layout::plain) return;
  if (root.exist("history") && root.exist("version")) {
    throw InputError(
        "it is a PESummary file, but no label has posterior_samples; use an event's release file");
  }
  hdf5::require_version(root, kCatalogFormatVersion);
  for (const std::string& name : names) {
    if (!hdf5::has_group(root, name) || name == "injections") continue;
    const Group group = root.getGroup(name);
    file.posteriors[name] = {
        .table = [=] { return hdf5::table_of(group); },
        .attribute = [=](const std::string& key) { return hdf5::optional_number(group, key); }};
  }
  if (file.posteriors.empty()) {
    throw InputError("it holds no events, only {}; docs/data.md gives the layouts", listed(names));
  }
}

void fill(const InputJson& root, EventFile& file) {
  if (root.contains("posterior")) {
    file.layout = Layout::bilby;
    const InputJson& content = root["posterior"].at("content");
    Names names;
    for (const auto& item : content.items()) names.push_back(item.key());
    const auto value = [&content, names](std::size_t row, std::size_t column) {
      return json_number(content[names[column]].at(row));
    };
    file.posteriors[""] =
        bilby_posterior(table_of_rows(names, content.empty() ? 0 : content.front().size(), value),
                        [&root] { return root.value("priors", InputJson::object()); });
    return;
  }
  file.layout = Layout::pesummary;
  const bool oldest = root.contains("posterior_samples");
  for (const auto& [label, item] : (oldest ? root["posterior_samples"] : root).items()) {
    if (!oldest && !item.contains("posterior_samples")) continue;
    const InputJson& stored = oldest ? item : item["posterior_samples"];
    file.posteriors[label] = {
        .table =
            [&stored] {
              const InputJson& rows = stored.at("samples");
              return table_of_rows(stored.at("parameter_names"), rows.size(),
                                   [&rows](std::size_t row, std::size_t column) {
                                     return json_number(rows[row].at(column));
                                   });
            },
        .priors =
            [own = &item] {
              return priors_from_json(
                  own->value(InputJson::json_pointer("/priors/analytic"), InputJson::object()));
            }};
  }
  if (file.posteriors.empty()) throw InputError("it is JSON, but no result of bilby or PESummary");
}

void with_json(EventFile& file, const std::function<void(const EventFile&)>& use) {
  if (fs::file_size(file.path) > kMaxJsonBytes)
    throw InputError("it is over 2 GB; save it as HDF5");
  std::string text(fs::file_size(file.path), ' ');
  std::ifstream(file.path, std::ios::binary).read(text.data(), std::ssize(text));
  try {
    const InputJson root = parse_python_json(std::move(text));
    fill(root, file);
    use(file);
  } catch (const InputJson::exception& error) {
    throw InputError(
        "it is cut short, or no result of bilby or PESummary ({:.200}); fetch or write it again",
        error.what());
  }
}

}  // namespace

std::string EventFile::layout_name() const {
  constexpr std::array kNames{"plain", "GWTC-1", "PESummary", "bilby", "text"};
  return kNames.at(static_cast<std::size_t>(layout));
}

Names EventFile::labels() const {
  Names names;
  for (const auto& entry : posteriors) names.push_back(entry.first);
  return names;
}

bool is_json(const fs::path& path) {
  char first = 0;
  return std::ifstream(path) >> first && first == '{';
}

void with_event_file(const fs::path& path, const std::function<void(const EventFile&)>& use) {
  EventFile file{.path = path};
  if (hdf5::has_signature(path)) {
    hdf5::read_file(path, [&](const Group& root) {
      fill(root, file);
      try {
        use(file);
      } catch (const InputJson::exception& error) {
        throw InputError("its priors cannot be read ({:.200}); state them in the config",
                         error.what());
      }
    });
  } else if (is_json(path)) {
    with_json(file, use);
  } else {
    const TextTable text(
        path, {"mass_1", "mass_2", "luminosity_distance", "chirp_mass", "mass_ratio", "m1", "m2",
               "mc", "dist", "distance", "m1_detector_frame_Msun", "luminosity_distance_Mpc"});
    file.layout = Layout::text;
    file.posteriors[""].table = [&] { return text.numbers(); };
    use(file);
  }
}

}  // namespace ligeia
// NOLINTEND(bugprone-exception-escape)
