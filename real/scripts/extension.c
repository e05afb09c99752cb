// The server's half of a script: it writes WAL, and steps one real XLogReaderState for each read
// path. Only the page callback is ours. LSNs travel as bigint.
#include "postgres.h"

// Every other header needs postgres.h first.
#include "access/xlog.h"
#include "access/xlog_internal.h"
#include "access/xlogreader.h"
#include "access/xlogutils.h"
#include "funcapi.h"
#include "replication/message.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/tuplestore.h"

PG_MODULE_MAGIC;

typedef enum { HEAD, V4, V6, V7, READ_PATHS } ReadPath;
static const char* const read_path_names[READ_PATHS] = {"head", "v4", "v6", "v7"};

typedef struct {
  int64 records, record_bytes, buffer_hits, file_reads, opens, closes, buffer_bytes, file_bytes;
  bool at_end;
} Counts;

typedef struct {
  ReadPath path;
  XLogReaderState* state;
  XLogSegNo opened_as;
  Counts counts;
} Reader;

static Reader readers[READ_PATHS];

static void open_segment(XLogReaderState* state, XLogSegNo segno, TimeLineID* tli) {
  Reader* reader = state->private_data;
  wal_segment_open(state, segno, tli);
  reader->opened_as = segno;
  reader->counts.opens++;
}

static void close_segment(XLogReaderState* state) {
  Reader* reader = state->private_data;
  wal_segment_close(state);
  reader->counts.closes++;
}

static bool closes_after_ring_read(const Reader* reader, XLogRecPtr page) {
  const WALOpenSegment* seg = &reader->state->seg;
  if (seg->ws_file < 0) return false;
  return reader->path == V6 ||
         (reader->path == V7 && !XLByteInSeg(page, seg->ws_segno, wal_segment_size));
}

static int read_page(XLogReaderState* state, XLogRecPtr page, int wanted, XLogRecPtr record,
                     char* buffer) {
  Reader* reader = state->private_data;
  TimeLineID tli;
  const XLogRecPtr flushed = GetFlushRecPtr(&tli);
  if (page + wanted > flushed) {
    reader->counts.at_end = true;
    return -1;
  }

  const Size count = Min(XLOG_BLCKSZ, flushed - page);
  const Size served = reader->path == HEAD ? 0 : WALReadFromBuffers(buffer, page, count, tli);
  reader->counts.buffer_hits += served > 0;
  reader->counts.buffer_bytes += served;
  if (served < count) {
    WALReadError error;
    if (!WALRead(state, buffer + served, page + served, count - served, tli, &error)) {
      WALReadRaiseError(&error);
    }
    reader->counts.file_reads++;
    reader->counts.file_bytes += count - served;
  } else if (closes_after_ring_read(reader, page)) {
    close_segment(state);
  }
  return (int)count;
}

static void set_up(Reader* reader, ReadPath path) {
  XLogReaderRoutine callbacks = {
      .page_read = read_page, .segment_open = open_segment, .segment_close = close_segment};
  reader->path = path;
  reader->state = XLogReaderAllocate(wal_segment_size, NULL, &callbacks, reader);
  if (reader->state == NULL) elog(ERROR, "no memory for a WAL reader");
}

// A reader allocates as it goes and lasts for the session, so call this in TopMemoryContext.
static Reader* reader_named(const char* name) {
  for (ReadPath path = HEAD; path < READ_PATHS; path++) {
    if (strcmp(name, read_path_names[path]) != 0) continue;
    if (readers[path].state == NULL) set_up(&readers[path], path);
    return &readers[path];
  }
  elog(ERROR, "the extension has no read path \"%s\"", name);
}

// Every result is some numbers, of which -1 means null, and then one text.
#define MOST_COLUMNS 16
static void add_row(FunctionCallInfo fcinfo, const int64* numbers, const char* text) {
  ReturnSetInfo* result = (ReturnSetInfo*)fcinfo->resultinfo;
  const int last = result->setDesc->natts - 1;
  Datum values[MOST_COLUMNS];
  bool nulls[MOST_COLUMNS];
  for (int i = 0; i < last; i++) {
    values[i] = Int64GetDatum(numbers[i]);
    nulls[i] = numbers[i] == -1;
  }
  values[last] = CStringGetTextDatum(text == NULL ? "" : text);
  nulls[last] = text == NULL;
  tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
}

static const char* kind_of(XLogReaderState* state) {
  const RmgrId rmid = XLogRecGetRmid(state);
  const uint8 info = XLogRecGetInfo(state) & ~XLR_INFO_MASK;
  const RmgrData rmgr = GetRmgr(rmid);
  const char* name = rmgr.rm_identify(info);
  return name == NULL ? rmgr.rm_name : name;
}

// A message with an empty prefix, whose record has `len` bytes. The caller checks that one exists.
PG_FUNCTION_INFO_V1(walsim_insert);
Datum walsim_insert(PG_FUNCTION_ARGS) {
  const int64 len = PG_GETARG_INT64(0);
  int64 data = len - SizeOfXLogRecord - SizeOfXLogRecordDataHeaderShort;
  if (data > UINT8_MAX) data = len - SizeOfXLogRecord - SizeOfXLogRecordDataHeaderLong;
  const Size payload = data - SizeOfLogicalMessage - 1;
  char* message = palloc(payload + 1);
  memset(message, 'w', payload);
  const XLogRecPtr end = LogLogicalMessage("", message, payload, false, false);

  InitMaterializedSRF(fcinfo, 0);
  add_row(fcinfo, (int64[]){len, ProcLastRecPtr, end}, "MESSAGE");
  return (Datum)0;
}

PG_FUNCTION_INFO_V1(walsim_flush);
Datum walsim_flush(PG_FUNCTION_ARGS) {
  XLogFlush(PG_GETARG_INT64(0));
  PG_RETURN_VOID();
}

// The flushed records from an LSN on, read from the files.
PG_FUNCTION_INFO_V1(walsim_records);
Datum walsim_records(PG_FUNCTION_ARGS) {
  Reader reader = {0};
  char* error = NULL;
  InitMaterializedSRF(fcinfo, 0);
  set_up(&reader, HEAD);
  XLogBeginRead(reader.state, PG_GETARG_INT64(0));
  while (XLogReadRecord(reader.state, &error) != NULL) {
    XLogReaderState* state = reader.state;
    add_row(fcinfo, (int64[]){XLogRecGetTotalLen(state), state->ReadRecPtr, state->EndRecPtr},
            kind_of(state));
  }
  if (error != NULL) elog(ERROR, "%s", error);
  XLogReaderFree(reader.state);
  return (Datum)0;
}

PG_FUNCTION_INFO_V1(walsim_positions);
Datum walsim_positions(PG_FUNCTION_ARGS) {
  TimeLineID tli;
  const XLogRecPtr flushed = GetFlushRecPtr(&tli);
  int64 oldest = -1;
  XLogRecPtr page = (flushed - 1) / XLOG_BLCKSZ * XLOG_BLCKSZ;
  for (int i = 0; i < XLOGbuffers && page > 0; i++, page -= XLOG_BLCKSZ) {
    char byte;
    if (WALReadFromBuffers(&byte, page, 1, tli) == 1) oldest = page;
  }
  InitMaterializedSRF(fcinfo, 0);
  add_row(fcinfo, (int64[]){GetXLogInsertRecPtr(), GetXLogWriteRecPtr(), flushed, oldest}, NULL);
  return (Datum)0;
}

PG_FUNCTION_INFO_V1(walsim_begin);
Datum walsim_begin(PG_FUNCTION_ARGS) {
  const char* name = text_to_cstring(PG_GETARG_TEXT_PP(0));
  const MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);
  XLogBeginRead(reader_named(name)->state, PG_GETARG_INT64(1));
  MemoryContextSwitchTo(caller);
  PG_RETURN_VOID();
}

static char* read_records(Reader* reader, int64 most) {
  char* error = NULL;
  while (reader->counts.records < most && XLogReadRecord(reader->state, &error) != NULL) {
    reader->counts.records++;
    reader->counts.record_bytes += XLogRecGetTotalLen(reader->state);
  }
  return error;
}

PG_FUNCTION_INFO_V1(walsim_read);
Datum walsim_read(PG_FUNCTION_ARGS) {
  const char* name = text_to_cstring(PG_GETARG_TEXT_PP(0));
  const MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);
  Reader* const reader = reader_named(name);
  const char* volatile error = NULL;
  volatile bool raised = false;
  reader->counts = (Counts){0};

  // The reader holds no lock or pin, so an error needs no subtransaction.
  PG_TRY();
  { error = read_records(reader, PG_GETARG_INT64(1)); }
  PG_CATCH();
  {
    MemoryContextSwitchTo(caller);
    error = CopyErrorData()->message;
    raised = true;
    FlushErrorState();
  }
  PG_END_TRY();
  MemoryContextSwitchTo(caller);

  const Counts* n = &reader->counts;
  const WALOpenSegment* seg = &reader->state->seg;
  InitMaterializedSRF(fcinfo, 0);
  add_row(fcinfo,
          (int64[]){n->records, n->record_bytes, n->at_end, raised, n->buffer_hits, n->file_reads,
                    n->opens, n->closes, n->buffer_bytes, n->file_bytes, seg->ws_segno,
                    seg->ws_file < 0 ? -1 : (int64)reader->opened_as},
          error);
  return (Datum)0;
}
