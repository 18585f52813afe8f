package dev.pawl.engine;

import dev.pawl.api.RowCounts;
import dev.pawl.definition.FieldOwner;
import dev.pawl.expression.TaskField;
import dev.pawl.v1.SourceRows;
import dev.pawl.v1.TargetRows;
import dev.pawl.v1.Task;
import dev.pawl.wire.Progress;
import dev.pawl.wire.TaskState;

/** A session's rows: the sums over its items, in all and for each source and target. */
final class SessionCounts {
    private SessionCounts() {}

    /** Two targets may have one name, so they are told apart by position. */
    static void add(Task.Builder sum, Progress item) {
        sum.setRowsRead(sum.getRowsRead() + item.getRowsRead())
                .setRowsWritten(sum.getRowsWritten() + item.getRowsWritten())
                .setRowsCommitted(sum.getRowsCommitted() + item.getRowsCommitted())
                .setRowsRejected(sum.getRowsRejected() + item.getRowsRejected())
                .setRowsTotal(sum.getRowsTotal() + item.getRowsTotal());
        for (SourceRows rows : item.getSourcesList()) {
            SourceRows.Builder source = sum.getSourcesBuilderList().stream()
                    .filter(each -> each.getName().equals(rows.getName()))
                    .findFirst()
                    .orElseGet(() -> sum.addSourcesBuilder().setName(rows.getName()));
            source.setRowsRead(source.getRowsRead() + rows.getRowsRead())
                    .setRowsRejected(source.getRowsRejected() + rows.getRowsRejected());
        }
        for (int position = 0; position < item.getTargetsCount(); position++) {
            TargetRows rows = item.getTargets(position);
            TargetRows.Builder target =
                    position < sum.getTargetsCount() ? sum.getTargetsBuilder(position) : sum.addTargetsBuilder();
            target.setName(rows.getName())
                    .setRowsCommitted(target.getRowsCommitted() + rows.getRowsCommitted())
                    .setRowsRejected(target.getRowsRejected() + rows.getRowsRejected());
        }
    }

    /** As far as the journal knows. */
    static Task.Builder of(TaskState state) {
        Task.Builder sum = Task.newBuilder();
        state.getItemsList().forEach(item -> add(sum, item.getProgress()));
        return sum;
    }

    static long field(TaskState state, FieldOwner owner, TaskField field) {
        Task.Builder all = of(state);
        Task.Builder sum = owner.part().isEmpty() ? all : part(all, owner, field);
        return switch (field) {
            case SRC_READ_ROWS -> RowCounts.sourceRead(sum);
            case SRC_SUCCESS_ROWS -> RowCounts.sourceSuccess(sum);
            case SRC_FAILED_ROWS, TOTAL_TRANS_ERRORS -> RowCounts.sourceFailed(sum);
            case TGT_SUCCESS_ROWS -> sum.getRowsCommitted();
            case TGT_FAILED_ROWS -> RowCounts.targetFailed(sum);
            case REJECTED_ROWS -> sum.getRowsRejected();
            default -> throw new IllegalArgumentException(field + " counts no rows");
        };
    }

    /** The figures of a session that had this source or target alone. */
    private static Task.Builder part(Task.Builder all, FieldOwner owner, TaskField field) {
        int position = owner.part().orElseThrow();
        Task.Builder part = Task.newBuilder();
        if (field.isOfSources()) {
            String name =
                    owner.task().session().orElseThrow().sources().get(position).name();
            all.getSourcesList().stream()
                    .filter(source -> source.getName().equalsIgnoreCase(name))
                    .forEach(source -> part.addSources(source).setRowsRejected(source.getRowsRejected()));
        } else if (position < all.getTargetsCount()) {
            TargetRows target = all.getTargets(position);
            part.addTargets(target).setRowsCommitted(target.getRowsCommitted());
        }
        return part;
    }
}
