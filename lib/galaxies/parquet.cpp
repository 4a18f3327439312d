#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/visit_type_inline.h>
#include <parquet/arrow/reader.h>
#include <parquet/properties.h>
#include <parquet/schema.h>

#include <cmath>

#include "ligeia/core/error.hpp"
#include "row_stream.hpp"

namespace ligeia {
namespace {

void check(const arrow::Status& status) {
  if (!status.ok())
    throw InputError("it is not a whole Parquet file ({}); fetch it again", status.message());
}

template <class Value>
Value checked(arrow::Result<Value> result) {
  check(result.status());
  return std::move(result).ValueUnsafe();
}

struct Numbers {
  const arrow::Array& array;
  std::vector<double>& values;

  template <class Type>
  arrow::Status Visit(const Type& /*type*/) {  // NOLINT(readability-identifier-naming)
    if constexpr ((arrow::is_number_type<Type>() && !arrow::is_half_float_type<Type>()) ||
                  arrow::is_boolean_type<Type>()) {
      const auto& typed = static_cast<const arrow::TypeTraits<Type>::ArrayType&>(array);
      values.resize(typed.length());
      for (std::int64_t i = 0; i < typed.length(); ++i)
        values[i] = typed.IsNull(i) ? NAN : static_cast<double>(typed.Value(i));
      return arrow::Status::OK();
    }
    return arrow::Status::TypeError();
  }
};

std::shared_ptr<parquet::arrow::FileReader> open(const std::filesystem::path& file) {
  // With these, a row group of any size is read in pieces.
  parquet::ReaderProperties buffered;
  buffered.enable_buffered_stream();
  parquet::ArrowReaderProperties in_batches;
  in_batches.set_pre_buffer(false);
  parquet::arrow::FileReaderBuilder builder;
  check(builder.OpenFile(file, /*memory_map=*/false, buffered));
  return checked(builder.properties(in_batches)->Build());
}

}  // namespace

void ligeia_open_parquet(const std::filesystem::path& file, RowStream& rows) {
  const auto reader = open(file);
  const auto metadata = reader->parquet_reader()->metadata();
  for (int c = 0; c < metadata->num_columns(); ++c)
    rows.names.push_back(metadata->schema()->Column(c)->path()->ToDotString());
  rows.for_each_block = [reader, metadata](const Names& wanted, const BlockUse& use) {
    std::vector<int> columns;
    for (const std::string& name : wanted) columns.push_back(metadata->schema()->ColumnIndex(name));
    Columns block;
    for (int group = 0; group < metadata->num_row_groups(); ++group) {
      const auto batches = checked(reader->GetRecordBatchReader({group}, columns));
      while (const auto batch = checked(batches->Next())) {
        for (const std::string& name : wanted) {
          const auto array = batch->GetColumnByName(name);
          if (array) {
            Numbers numbers{*array, block[name]};
            if (arrow::VisitTypeInline(*array->type(), &numbers).ok()) continue;
          }
          throw InputError("{}: it is not one number a row; map another column", name);
        }
        use(block);
      }
    }
  };
}

}  // namespace ligeia
