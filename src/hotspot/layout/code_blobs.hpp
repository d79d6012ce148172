// The code cache's heaps, and the blobs of generated code in them.
#pragma once

#include <optional>
#include <vector>

#include "hotspot/vm.hpp"

namespace hotscope::hotspot {

struct CodeHeapLayout {
  std::vector<Address> heaps;  // The CodeHeap objects.
  PointerField memory_low;
  PointerField memory_high;
  PointerField memory_limit;
  PointerField segment_map;
  IntegerField log2_segment_size;
  std::uint64_t block_header_size = 0;
  IntegerField block_length;  // In segments.
  IntegerField block_used;

  static Result<CodeHeapLayout> resolve(Vm& vm);
};

/// Where a part of a blob begins. A JDK keeps that as a pointer, as an offset, or as one of each.
struct BlobPart {
  std::optional<PointerField> base;  // Else the blob itself.
  std::optional<IntegerField> offset;
  bool follows_code = false;  // The offset counts from the end of the code.

  Result<Address> in(Vm& vm, Address blob) const;
};

struct CodeBlobLayout {
  PointerField name;
  IntegerField size;
  IntegerField header_size;
  IntegerField frame_words;
  IntegerField frame_complete;
  BlobPart code;
  BlobPart code_end;

  PointerField method;
  IntegerField compile_id;
  IntegerField tier;
  IntegerField original_pc;
  BlobPart deopt_handler;
  BlobPart method_handle_deopt_handler;
  BlobPart objects;
  BlobPart metadata;
  BlobPart metadata_end;
  BlobPart scopes;
  BlobPart pc_table;
  BlobPart pc_table_end;
  std::uint64_t pc_entry_size = 0;
  IntegerField pc_offset;
  IntegerField scope_offset;

  static Result<CodeBlobLayout> resolve(Vm& vm);
};

}  // namespace hotscope::hotspot
