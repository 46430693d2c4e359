"""Compares a network's outputs with the targets."""

import numpy as np

from libc.string cimport memset

from skdnn._engine.kernels.contracts cimport LossRows

from skdnn._engine.memory import zeros


cdef class Loss:
    """`targets` and `sample_weights` (or None) have a row for each row of the bound X.

    A softmax's target is its class number; the other kinds have one target for each output,
    which is left out if it is NaN.
    A CSR matrix, with valid indices, stands for ones at its entries and zeros elsewhere.
    """

    def __init__(
        self, Network network, LossKind kind, targets, sample_weights, *, label_smoothing, power,
        levels,
    ):
        self.network, self.kind = network, kind
        self.label_smoothing, self.power = label_smoothing, power
        self.levels = np.array(np.broadcast_to(levels, network.output.channels), dtype=np.float32)
        self.targets, self.sample_weights = None, sample_weights
        if isinstance(targets, np.ndarray):
            self.targets = targets
        else:
            self.labels = np.asarray(targets.indices, dtype=np.int64)
            self.label_starts = np.asarray(targets.indptr, dtype=np.int64)
        capacity, output, n_samples = network.capacity, network.output, network.n_samples
        is_softmax = kind in (LossKind.SOFTMAX_LOG_LOSS, LossKind.SOFTMAX_SQUARED_ERROR)
        if targets.shape != (n_samples, 1 if is_softmax else output.channels) or (
            sample_weights is not None and len(sample_weights) != n_samples
        ):
            raise ValueError("The targets and weights do not match X and the network's outputs.")
        self.gathered_targets = Buffer(capacity, output.stride)
        self.scratch = zeros(capacity.threads, 2 * output.channels * capacity.instruction_set.lanes)
        self.row_weights, self.row_losses = zeros(2, capacity.rows)

    cdef void gather(self, const Block* block) noexcept nogil:
        """Fetch the block's targets and weights. Batch statistics need the weights early."""
        cdef float* gathered = self.gathered_targets.of(block)
        cdef Py_ssize_t row, sample, column
        for row in range(block.first, block.first + block.count):
            sample = block.chunk.samples[row]
            self.row_weights[row] = (
                1 if self.sample_weights is None else self.sample_weights[sample]
            )
            if self.targets is None:
                memset(gathered, 0, self.gathered_targets.size * sizeof(float))
                for column in range(self.label_starts[sample], self.label_starts[sample + 1]):
                    gathered[self.labels[column]] = 1
            else:
                for column in range(self.targets.shape[1]):
                    gathered[column] = self.targets[sample, column]
            gathered += self.gathered_targets.size

    cdef void evaluate(
        self, const Block* block, float logit_scale, float gradient_scale
    ) noexcept nogil:
        """Write the rows' weighted losses and, in training, the output's gradients."""
        cdef LossRows rows = LossRows(
            kind=self.kind, label_smoothing=self.label_smoothing, power=self.power,
            levels=&self.levels[0], logit_scale=logit_scale, count=block.count,
            n_outputs=self.network.output.channels, stride=self.network.output.stride,
            logits=self.network.output.values.of(block), targets=self.gathered_targets.of(block),
            weights=&self.row_weights[block.first], gradient_scale=gradient_scale,
            gradients=NULL,
            losses=&self.row_losses[block.first], scratch=&self.scratch[block.thread, 0],
        )
        if self.network.capacity.training:
            rows.gradients = self.network.output.gradients.of(block)
        self.network.capacity.instruction_set.kernels.evaluate_loss(&rows)
