from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy

from skdnn._engine.alarm cimport Alarm
from skdnn._engine.machine cimport InstructionSet


# The rows that pass through the network together: a batch, or a part of a large one. A chunk is
# cut into shards by a rule that ignores the thread count, and sums over rows go shard by shard.
cdef struct Chunk:
    Py_ssize_t first, rows  # where it lies in the network's tensors
    int n_shards
    const int64_t* samples  # each tensor row's index in X
    const float* weights  # each tensor row's weight
    Py_ssize_t position  # of its first row in the batch
    int64_t step
    uint64_t noise_key


# The rows of a chunk that one call of a layer works on.
cdef struct Block:
    const Chunk* chunk
    Py_ssize_t first, count
    int thread, shard
    bint opens_pass  # the thread's first block for this layer and direction
    bint opens_shard, closes_shard
    float* scratch  # the thread's own, for products


cdef inline Py_ssize_t shard_start(const Chunk* chunk, int shard) noexcept nogil:
    return chunk.first + chunk.rows * shard // chunk.n_shards


cdef inline void copy_pixels(
    float* target, Py_ssize_t target_stride, const float* source, Py_ssize_t source_stride,
    Py_ssize_t pixels, Py_ssize_t channels,
) noexcept nogil:
    """The target's padding is left alone."""
    cdef Py_ssize_t pixel
    if target_stride == source_stride == channels:
        memcpy(target, source, pixels * channels * sizeof(float))
        return
    for pixel in range(pixels):
        memcpy(
            target + pixel * target_stride, source + pixel * source_stride, channels * sizeof(float)
        )


cdef class Capacity:
    cdef readonly InstructionSet instruction_set
    cdef readonly Py_ssize_t rows, threads, shards
    cdef readonly bint training, bfloat16
    cdef Alarm alarm  # of every network that has this capacity


cdef class Buffer:
    cdef readonly float[:, ::1] data
    cdef Py_ssize_t size, thread_rows

    cdef inline float* of(self, const Block* block) noexcept nogil:
        cdef Py_ssize_t first = block.thread * self.thread_rows if self.thread_rows else block.first
        # Indexing the last row lets a bounds-checked build vouch for them all.
        return &self.data[first + block.count - 1, 0] - (block.count - 1) * self.size


cdef class Tensor:
    cdef readonly Py_ssize_t height, width, channels, stride, pixels, size
    cdef public Buffer values
    cdef public Buffer gradients  # None if nothing before it learns


cdef class Parameter:
    cdef readonly Py_ssize_t offset, rows, columns, stride, size
    cdef readonly bint penalised
    cdef readonly bint whitened  # under Muon
    cdef readonly float rate_factor
    cdef float[::1] values
    cdef float[:, ::1] partials

    cdef float* partial(self, const Block* block) noexcept nogil
