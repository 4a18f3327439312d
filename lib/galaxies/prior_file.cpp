#include "prior_file.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <memory>

#include "data/files.hpp"
#include "data/hdf5.hpp"

// Moving a lambda copies the HDF5 handles in it, which may throw.
// NOLINTBEGIN(bugprone-exception-escape)
namespace ligeia {
namespace {

namespace fs = std::filesystem;
using Eigen::ArrayXd;
using Eigen::ArrayXf;
using Eigen::Index;

constexpr int kFormatVersion = 1;
constexpr const char* kContent = "ligeia redshift prior";
constexpr std::size_t kChunkRows = 16;
constexpr int kMaxOrder = 10;
constexpr Index kMaxStoredNodes = 100'000;

/// To 12 significant bits, or 1.2e-4, so that the rest compress away.
float rounded(float value) {
  return std::bit_cast<float>((std::bit_cast<std::uint32_t>(value) + 0x400U) & ~0x7FFU);
}

ArrayXd read_array(const hdf5::Group& root, const std::string& name) {
  const hdf5::DataSet dataset = root.getDataSet(name);
  if (std::cmp_greater(dataset.getElementCount(), kMaxStoredNodes))
    throw InputError("{}: it has over {} redshifts; use a coarser grid", name, kMaxStoredNodes);
  const std::vector<double> values = hdf5::numbers(dataset);
  return ArrayXd::Map(values.data(), std::ssize(values));
}

void open_own(const hdf5::Group& root, PriorFile& prior) {
  prior.grid = {.order = sky::order_of(hdf5::positive_number(root, "nside"), kMaxOrder),
                .matter = hdf5::positive_number(root, "Om0"),
                .redshifts = read_array(root, "redshift"),
                .resolution = hdf5::positive_number(root, "resolution")};
  for (const double pixel : hdf5::numbers(root.getDataSet("pixel")))
    prior.pixels.push_back(std::llround(pixel));
  prior.row = [ratios = root.getDataSet("ratio"),
               nodes = prior.grid.redshifts.size()](std::size_t index) {
    ArrayXf row(nodes);
    ratios.select({index, 0}, {1, static_cast<std::size_t>(nodes)}).read_raw(row.data());
    return row;
  };
}

/// A number in the text of a Python dict, which is never evaluated.
double option(const std::string& text, const std::string& key, double otherwise) {
  const std::size_t found = text.find("'" + key + "':");
  if (found == std::string::npos) return otherwise;
  std::string_view value = std::string_view(text).substr(found + key.size() + 3);
  value = value.substr(0, value.find_first_of(",}"));
  // It may be quoted, or wrapped as in np.float64(0.3).
  value.remove_prefix(value.find('(') + 1);
  value.remove_prefix(std::min(value.find_first_not_of(" '\""), value.size()));
  std::from_chars(value.begin(), value.end(), otherwise);
  return otherwise;
}

void open_gwcosmo(const hdf5::Group& root, PriorFile& prior) {
  const auto options = root.getAttribute("opts").read<std::string>();
  const double offset = option(options, "offset", 1);
  const ArrayXd all = read_array(root, "z_array");
  const Index first = (all < std::max(option(options, "zcut_low", 0), 1e-4)).count();
  const Index count =
      std::max<Index>((all <= option(options, "zcut", HUGE_VAL)).count() - first, 0);
  const auto decode = [=](const std::string& name) -> ArrayXd {
    const ArrayXd stored = read_array(root, name);
    if (stored.size() != all.size()) throw InputError("{}: it is not as long as z_array", name);
    return (stored.segment(first, count).expm1() + (1 - offset)).max(0);
  };
  const bool constant = option(options, "w0", -1) == -1 && option(options, "wa", 0) == 0;
  prior.grid = {.order = sky::order_of(option(options, "nside", 0), kMaxOrder),
                .matter = constant ? option(options, "Omega_m", NAN) : NAN,
                .redshifts = all.segment(first, count)};
  if (count > 1)
    prior.grid.resolution = 2 * std::log(all[first + count - 1] / all[first + count - 2]);
  for (const std::string& name : root.listObjectNames()) {
    sky::Pixel pixel = 0;
    const char* end = name.data() + name.size();
    if (std::from_chars(name.data(), end, pixel).ptr == end) prior.pixels.push_back(pixel);
  }
  std::ranges::sort(prior.pixels);
  if (std::ssize(prior.pixels) != sky::pixel_count(prior.grid.order)) {
    throw InputError("it has {} of the sky's {} pixels; use gwcosmo's whole-sky file",
                     prior.pixels.size(), sky::pixel_count(prior.grid.order));
  }
  prior.row = [decode, empty = decode("empty_catalogue")](std::size_t index) -> ArrayXf {
    return (empty > 0).select(decode(std::to_string(index)) / empty, 1).cast<float>();
  };
}

}  // namespace

PriorFile::PriorFile(const fs::path& file) {
  in_context(file.string(), [&] {
    require_file(file);
    hdf5::read_file(file, [&](const hdf5::Group& root) {
      if (hdf5::is_marked(root, kContent, kFormatVersion)) {
        open_own(root, *this);
      } else if (root.hasAttribute("opts") && root.exist("z_array")) {
        open_gwcosmo(root, *this);
      } else {
        throw InputError(
            "it is no redshift prior; name the prior.h5 of `ligeia galaxies`, or gwcosmo's file");
      }
    });
    const ArrayXd& z = grid.redshifts;
    const auto outside = [&](sky::Pixel pixel) {
      return pixel < 0 || pixel >= sky::pixel_count(grid.order);
    };
    if (z.size() < 2 || !(z[0] > 0) || !(z.tail(z.size() - 1) > z.head(z.size() - 1)).all() ||
        !z.allFinite() || !std::ranges::is_sorted(pixels) || std::ranges::any_of(pixels, outside)) {
      throw InputError("its redshifts or pixels are out of order; make it again");
    }
  });
  row = [file, read = row](std::size_t index) {
    return in_context(file.string(), [&] {
      ArrayXf values = hdf5::guarded([&] { return read(index); });
      if (!values.allFinite() || (values < 0).any())
        throw InputError("its row {} is not a density; make it again", index);
      return values;
    });
  };
}

void write_prior(const fs::path& file, const PriorGrid& grid,
                 const nlohmann::ordered_json& settings,
                 const std::function<void(const AddRows&)>& fill) {
  replace_file(file, [&](const fs::path& partial) {
    HighFive::File output(partial.string(), HighFive::File::Truncate);
    hdf5::mark(output, kContent, kFormatVersion);
    output.createAttribute("nside", 1 << grid.order);
    output.createAttribute("Om0", grid.matter);
    output.createAttribute("resolution", grid.resolution);
    output.createAttribute("settings", settings.dump());
    output.createDataSet("redshift", std::vector(grid.redshifts.begin(), grid.redshifts.end()));
    const std::size_t nodes = grid.redshifts.size();
    HighFive::DataSetCreateProps packed;
    packed.add(HighFive::Chunking({kChunkRows, nodes}));
    packed.add(HighFive::Shuffle());
    packed.add(HighFive::Deflate(1));
    HighFive::DataSet ratios = output.createDataSet<float>(
        "ratio", HighFive::DataSpace({0, nodes}, {HighFive::DataSpace::UNLIMITED, nodes}), packed);
    std::vector<sky::Pixel> all;
    fill([&](const std::vector<sky::Pixel>& pixels, Eigen::ArrayXXf rows) {
      rows = rows.unaryExpr(&rounded);
      ratios.resize({all.size() + pixels.size(), nodes});
      ratios.select({all.size(), 0}, {pixels.size(), nodes}).write_raw(rows.data());
      all.insert(all.end(), pixels.begin(), pixels.end());
    });
    output.createDataSet("pixel", all);
    output.flush();
  });
}

}  // namespace ligeia
// NOLINTEND(bugprone-exception-escape)
