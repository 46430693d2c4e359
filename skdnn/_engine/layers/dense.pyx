"""Fully connected layers."""

from libc.string cimport memset

from skdnn._engine.alarm cimport Alarm
from skdnn._engine.kernels.contracts cimport THIN_FOR_BFLOAT16, Product
from skdnn._engine.layers.base cimport Layer
from skdnn._engine.memory cimport Block, Capacity, Parameter, Tensor, shard_start

from skdnn._engine.memory import offsets


cdef enum:
    SLAB_ROWS = 1536  # a larger batch goes through in slabs, between which Ctrl-C is heard


cdef class Dense(Layer):
    """y = x·W + b, with W stored as [input][output].

    ReLU can ride on the products: `rectifies` applies it to y, and `gates` applies its derivative
    to the gradient of an x that was rectified so.
    """

    cdef Parameter weights, bias
    cdef Alarm alarm
    cdef bint rectifies, gates, sums_by_shard
    cdef Py_ssize_t[::1] input_rows, output_rows, weight_rows, neighbours

    def __init__(self, Tensor input, Tensor output, weights, bias, rectifies, gates):
        super().__init__(input, output, weights, bias)
        self.weights, self.bias, self.rectifies, self.gates = weights, bias, rectifies, gates
        self.takes_whole_range = self.sums_late = self.spares_input = True

    def allocate(self, Capacity capacity, Py_ssize_t block_rows):
        self.alarm = capacity.alarm
        if min(capacity.rows, self.input.channels, self.output.channels) <= THIN_FOR_BFLOAT16:
            self.bfloat16 = False
        self.input_rows = offsets((capacity.rows, self.input.stride))
        self.output_rows = offsets((capacity.rows, self.output.stride))
        self.weight_rows = offsets((self.weights.rows, self.weights.stride))
        self.neighbours = offsets((max(self.input.stride, self.output.stride), 1))
        # When the weights are few, threads had better exchange gradients than activations.
        activations = capacity.rows * (self.input.stride + self.output.stride)
        self.sums_by_shard = 1 < capacity.shards <= activations // (4 * self.weights.size)
        if self.sums_by_shard:
            self.weights.allocate_partials(capacity)
            self.bias.allocate_partials(capacity)

    cdef Product forward_product(self, const Block* block) noexcept nogil:
        return Product(
            rows=block.count, columns=self.output.channels, depth=self.input.channels,
            a=self.input.values.of(block), a_rows=&self.input_rows[0], a_steps=&self.neighbours[0],
            b=&self.weights.values[0], b_steps=&self.weight_rows[0], b_stride=self.weights.stride,
            c=self.output.values.of(block), c_stride=self.output.stride,
            accumulate=False, bias=&self.bias.values[0], rectify=self.rectifies, gate=NULL,
            bfloat16=self.bfloat16, a_transposed=False, may_skip=True, scratch=block.scratch,
        )

    cdef Product backward_product(self, const Block* block) noexcept nogil:
        """dx = dy·Wᵀ"""
        cdef const float* gate = self.input.values.of(block) if self.gates else NULL
        return Product(
            rows=block.count, columns=self.input.channels, depth=self.output.channels,
            a=self.output.gradients.of(block), a_rows=&self.output_rows[0],
            a_steps=&self.neighbours[0],
            b=&self.weights.values[0], b_steps=NULL, b_stride=self.weights.stride,
            c=self.input.gradients.of(block), c_stride=self.input.stride,
            accumulate=False, bias=NULL, rectify=False, gate=gate,
            bfloat16=self.bfloat16, a_transposed=False, may_skip=True, scratch=block.scratch,
        )

    cdef Product gradient_product(
        self, const Block* block, Py_ssize_t first, Py_ssize_t count, float* out
    ) noexcept nogil:
        """dW = xᵀ·dy"""
        return Product(
            rows=count, columns=self.weights.columns, depth=block.count,
            a=self.input.values.of(block), a_rows=&self.neighbours[first],
            a_steps=&self.input_rows[0],
            b=self.output.gradients.of(block), b_steps=&self.output_rows[0], b_stride=0,
            c=out, c_stride=self.weights.stride,
            accumulate=False, bias=NULL, rectify=False, gate=NULL,
            bfloat16=self.bfloat16, a_transposed=True, may_skip=True, scratch=block.scratch,
        )

    cdef void multiply_in_slabs(self, Product product) noexcept nogil:
        cdef Py_ssize_t remaining = product.rows
        while remaining > SLAB_ROWS:
            product.rows = SLAB_ROWS
            self.kernels.multiply(&product)
            if self.alarm.rings():
                return
            remaining -= SLAB_ROWS
            product.a_rows += SLAB_ROWS
            product.c += SLAB_ROWS * product.c_stride
            product.gate = product.gate + SLAB_ROWS * product.c_stride if product.gate else NULL
        product.rows = remaining
        self.kernels.multiply(&product)

    cdef void forward(self, const Block* block) noexcept nogil:
        self.multiply_in_slabs(self.forward_product(block))

    cdef void backward(self, const Block* block) noexcept nogil:
        if self.input.gradients is not None:
            self.multiply_in_slabs(self.backward_product(block))
        if self.sums_by_shard:
            self.write_partials(block)

    cdef void write_partials(self, const Block* block) noexcept nogil:
        cdef Block part = block[0]
        while part.first < block.first + block.count and not self.alarm.rings():
            part.count = shard_start(block.chunk, part.shard + 1) - part.first
            self.sum_over_rows(
                &part, self.weights, 0, self.weights.rows, &self.weights.partials[part.shard, 0]
            )
            self.sum_over_rows(&part, self.bias, 0, 1, &self.bias.partials[part.shard, 0])
            part.first += part.count
            part.shard += 1

    cdef void gradient(
        self, const Block* block, Parameter parameter, Py_ssize_t first, Py_ssize_t count,
        float* out,
    ) noexcept nogil:
        if self.sums_by_shard:
            Layer.gradient(self, block, parameter, first, count, out)
        else:
            self.sum_over_rows(block, parameter, first, count, out)

    cdef void sum_over_rows(
        self, const Block* block, Parameter parameter, Py_ssize_t first, Py_ssize_t count,
        float* out,
    ) noexcept nogil:
        cdef Product product
        cdef Py_ssize_t row, columns = parameter.columns, stride = parameter.stride
        if parameter is self.bias:
            memset(out, 0, stride * sizeof(float))
            self.kernels.add_column_sums(out, self.output.gradients.of(block), block.count, stride)
            return
        product = self.gradient_product(block, first, count, out)
        self.kernels.multiply(&product)
        if columns < stride:
            for row in range(count):
                memset(out + row * stride + columns, 0, (stride - columns) * sizeof(float))


cdef class NarrowDense(Dense):
    """A layer of few outputs, with W stored as [output][input] so that its vectors are full."""

    cdef void forward(self, const Block* block) noexcept nogil:
        cdef Product product = self.forward_product(block)
        self.kernels.dot_rows(&product)

    cdef Product backward_product(self, const Block* block) noexcept nogil:
        cdef Product product = Dense.backward_product(self, block)
        product.b_steps = &self.weight_rows[0]
        return product

    cdef Product gradient_product(
        self, const Block* block, Py_ssize_t first, Py_ssize_t count, float* out
    ) noexcept nogil:
        """dWᵀ = dyᵀ·x"""
        cdef Product product = Dense.gradient_product(self, block, first, count, out)
        product.a, product.b = product.b, product.a
        product.a_steps, product.b_steps = product.b_steps, product.a_steps
        return product
