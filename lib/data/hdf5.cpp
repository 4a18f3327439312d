#include "hdf5.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>

#include "files.hpp"
#include "ligeia/data/catalog.hpp"

// Moving a lambda copies the HDF5 handles in it, which may throw.
// NOLINTBEGIN(bugprone-exception-escape)
namespace ligeia::hdf5 {
namespace {

using HighFive::DataTypeClass;

/// Rows that are converted at once.
constexpr std::size_t kBlockRows = 1 << 15;

bool is_numeric(const HighFive::DataType& type) {
  return type.getClass() == DataTypeClass::Float || type.getClass() == DataTypeClass::Integer;
}

std::size_t checked_count(const DataSet& dataset) {
  const std::size_t count = dataset.getElementCount();
  if (count > kMaxRows)
    throw InputError("it has {} samples; thin them to under {}", count, kMaxRows);
  return count;
}

std::vector<double> column(const DataSet& dataset) {
  const std::size_t count = checked_count(dataset);
  if (count > 0 && std::ranges::count(dataset.getDimensions(), count) == 0) {
    throw InputError("it is not a list of numbers; store it as one-dimensional float64");
  }
  return numbers(dataset);
}

Columns read_rows(const Group& group, const Names& wanted, std::size_t first, std::size_t count,
                  std::size_t total) {
  Columns columns;
  for (const std::string& name : wanted) {
    const DataSet dataset = group.getDataSet(name);
    if (!is_numeric(dataset.getDataType()) || dataset.getDimensions() != std::vector{total})
      throw InputError("{}: it must be a list of {} numbers, like the other columns", name, total);
    columns[name].resize(count);
    dataset.select(std::vector{first}, std::vector{count}).read_raw(columns[name].data());
  }
  return columns;
}

Columns read_fields(const DataSet& dataset, const Names& wanted) {
  Columns columns;
  for (const std::string& name : wanted) columns[name].reserve(checked_count(dataset));
  if (!wanted.empty())
    for_each_block(dataset, wanted, [&](const Columns& block) { append(columns, block); });
  return columns;
}

template <class Object>
double one_number(const Object& object, const std::string& name) {
  double value = 0;
  if (!is_numeric(object.getDataType()) || object.getSpace().getElementCount() != 1) {
    throw InputError("{}: it must be one number", name);
  }
  object.read_raw(&value, HighFive::AtomicType<double>());
  return value;
}

}  // namespace

bool has_signature(const std::filesystem::path& file) {
  require_file(file);
  std::string start(4, ' ');
  std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  return start == "\x89HDF";
}

void mark(HighFive::File& file, const std::string& content, int version) {
  file.createAttribute("content", content);
  file.createAttribute("format_version", version);
}

bool is_marked(const Group& root, const std::string& content, int version) {
  if (!root.hasAttribute("content") || root.getAttribute("content").read<std::string>() != content)
    return false;
  require_version(root, version);
  return true;
}

void require_version(const Group& root, int latest) {
  if (optional_number(root, "format_version") > latest)
    throw InputError("it is from a later Ligeia; use that");
}

bool has_group(const Group& group, const std::string& path) {
  return group.exist(path) && group.getObjectType(path) == HighFive::ObjectType::Group;
}

bool has_dataset(const Group& group, const std::string& path) {
  return group.exist(path) && group.getObjectType(path) == HighFive::ObjectType::Dataset;
}

Table table_of(const Group& group) {
  Names names = group.listObjectNames();
  std::erase_if(names, [&](const std::string& name) { return !has_dataset(group, name); });
  return {names, [group](const Names& wanted) {
            Columns columns;
            for (const std::string& name : wanted) {
              columns[name] = in_context(name, [&] { return column(group.getDataSet(name)); });
            }
            return columns;
          }};
}

Table table_of(const DataSet& dataset) {
  Table table{.load = [dataset](const Names& wanted) { return read_fields(dataset, wanted); }};
  const HighFive::DataType type = dataset.getDataType();
  if (type.getClass() != DataTypeClass::Compound || dataset.getDimensions().size() != 1)
    return table;
  for (int i = 0; i < H5Tget_nmembers(type.getId()); ++i) {
    const std::unique_ptr<char, herr_t (*)(void*)> name(H5Tget_member_name(type.getId(), i),
                                                        H5free_memory);
    table.names.emplace_back(name.get());
  }
  return table;
}

Table table_of(const Group& group, std::size_t first, std::size_t count, std::size_t total) {
  Table table = table_of(group);
  table.load = [=](const Names& wanted) { return read_rows(group, wanted, first, count, total); };
  return table;
}

void for_each_block(const Group& group, const Names& wanted, const BlockUse& use) {
  const std::size_t total = group.getDataSet(wanted.at(0)).getElementCount();
  for (std::size_t first = 0; first < total; first += kBlockRows)
    use(read_rows(group, wanted, first, std::min(kBlockRows, total - first), total));
}

void for_each_block(const DataSet& dataset, const Names& wanted, const BlockUse& use) {
  std::vector<HighFive::CompoundType::member_def> members;
  for (const std::string& name : wanted) members.emplace_back(name, HighFive::AtomicType<double>());
  const HighFive::CompoundType type(members);
  Columns block;
  std::vector<double> cells(kBlockRows * wanted.size());
  for (std::size_t first = 0, count = dataset.getElementCount(); first < count;
       first += kBlockRows) {
    const std::size_t rows = std::min(kBlockRows, count - first);
    dataset.select(std::vector{first}, std::vector{rows}).read_raw(cells.data(), type);
    for (std::size_t field = 0; field < wanted.size(); ++field) {
      std::vector<double>& values = block[wanted[field]];
      values.resize(rows);
      for (std::size_t i = 0; i < rows; ++i) values[i] = cells[i * wanted.size() + field];
    }
    use(block);
  }
}

std::vector<double> numbers(const DataSet& dataset) {
  if (!is_numeric(dataset.getDataType())) {
    throw InputError("it is not a list of numbers; store it as one-dimensional float64");
  }
  std::vector<double> values(checked_count(dataset));
  dataset.read_raw(values.data(), HighFive::AtomicType<double>());
  return values;
}

Names texts(const DataSet& dataset) {
  const HighFive::DataType type = dataset.getDataType();
  if (type.getClass() != DataTypeClass::String) return {};
  Names values(checked_count(dataset));
  if (type.isVariableStr()) {
    std::vector<char*> pointers(values.size());
    dataset.read_raw(pointers.data(), type);
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (pointers[i] != nullptr) values[i] = pointers[i];
      H5free_memory(pointers[i]);
    }
    return values;
  }
  std::string bytes(values.size() * type.getSize(), '\0');
  dataset.read_raw(bytes.data(), type);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::string_view padded =
        std::string_view(bytes).substr(i * type.getSize(), type.getSize());
    values[i] = padded.substr(0, padded.find('\0'));
  }
  return values;
}

double optional_number(const Group& group, const std::string& name) {
  if (const auto found = Table{group.listAttributeNames()}.find({name}); !found.empty()) {
    return one_number(group.getAttribute(found), name);
  }
  const std::string found = table_of(group).find({name});
  return found.empty() ? kUnknown : one_number(group.getDataSet(found), name);
}

double positive_number(const Group& group, const std::string& name) {
  const double value = optional_number(group, name);
  if (value > 0 && std::isfinite(value)) return value;
  throw InputError("{}: it is missing or not positive; give the file this attribute", name);
}

}  // namespace ligeia::hdf5
// NOLINTEND(bugprone-exception-escape)
