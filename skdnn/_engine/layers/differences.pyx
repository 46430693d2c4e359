"""First differences along a signal."""

from skdnn._engine.layers.base cimport Layer
from skdnn._engine.memory cimport Block


cdef class Differences(Layer):
    """Both tensors have one stride, which need not be of whole vectors."""

    cdef void forward(self, const Block* block) noexcept nogil:
        cdef const float* x = self.input.values.of(block)
        cdef float* y = self.output.values.of(block)
        cdef Py_ssize_t size = self.input.size, stride = self.input.stride, i, _
        for _ in range(block.count):
            for i in range(size):
                y[i] = x[i] - x[i - stride] if i >= stride else 0
            x += size
            y += size

    cdef void backward(self, const Block* block) noexcept nogil:
        cdef const float* dy = self.output.gradients.of(block)
        cdef float* dx = self.input.gradients.of(block)
        cdef Py_ssize_t size = self.input.size, stride = self.input.stride, i, _
        for _ in range(block.count):
            for i in range(size):
                dx[i] = (dy[i] if i >= stride else 0) - (dy[i + stride] if i + stride < size else 0)
            dy += size
            dx += size
