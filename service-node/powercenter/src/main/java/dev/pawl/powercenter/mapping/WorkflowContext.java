package dev.pawl.powercenter.mapping;

import dev.pawl.powercenter.export.Element;
import dev.pawl.powercenter.export.KnownSettings;
import dev.pawl.powercenter.export.MappingGraph;
import dev.pawl.powercenter.export.MappingInstance;
import dev.pawl.powercenter.export.Repository;
import dev.pawl.powercenter.export.TaskInstance;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * What the tasks of one workflow share while it is written.
 *
 * @param counterUsers the folder of each session, of any workflow, that draws on a sequence
 *
 * @param written each task's tree and findings, by its path
 */
public record WorkflowContext(
        TaskInstance top,
        List<TaskInstance> sessions,
        WorkflowVariables variables,
        Connections connections,
        Map<Counter, List<String>> counterUsers,
        Options options,
        KnownSettings known,
        Set<String> notes,
        Map<String, Written> written) {

    /**
     * @param filesDirectory replaces the directory of every flat file
     * @param keepsRecovery the export's settings for failover and recovery stay
     */
    public record Options(Optional<String> filesDirectory, boolean keepsRecovery) {}

    /** Notes each setting of an object that the import passes over. */
    public void noteUnknown(String task, Element object) {
        known.unknownIn(object)
                .forEach(setting ->
                        notes.add(task + ": the import passes over the setting " + setting + "; check what it did"));
    }

    /** A sequence or a generated key: an instance in a mapping, or a reusable transformation wherever it is used. */
    public record Counter(Element owner, String instance) {
        public static Counter of(MappingGraph graph, MappingInstance node) {
            Repository repository = node.origin().repository();
            return node.definition().is("REUSABLE")
                    ? new Counter(repository.original(node.definition()), "")
                    : new Counter(repository.original(graph.mapping().element()), node.name());
        }
    }

    /**
     * A task as it was written, which may still be marked as not converted.
     *
     * @param item what it came from
     * @param columns of a session: the declared columns of each query source
     */
    public record Written(TaskInstance item, Map<String, Object> tree, Map<String, Map<String, String>> columns) {}

    /** Whether two runs with the same instance name may run at once. */
    public boolean isConcurrent() {
        return top.settings().is("Allow concurrent run with same run instance name");
    }

    /** Whether two runs may run at once under different instance names. */
    public boolean hasInstances() {
        return isConcurrent() || top.settings().is("Allow concurrent run with unique run instance name");
    }
}
