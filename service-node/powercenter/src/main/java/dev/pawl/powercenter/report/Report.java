package dev.pawl.powercenter.report;

import java.util.List;

/**
 * What an import made of each mapping and workflow.
 *
 * @param unreadable a message for each file that is no export
 */
public record Report(List<Mapping> mappings, List<Workflow> workflows, List<String> unreadable) {
    /** @param workflows those that run it */
    public record Mapping(
            String folder, String name, boolean converted, List<String> reasons, List<String> workflows) {}

    /**
     * @param converted its YAML validates and all its SQL binds
     * @param taskGraphConverted its tasks and links were converted, whatever became of its sessions' mappings
     * @param notes what to look at before its first run
     * @param generated the export has no such workflow: it runs a mapping, session or worklet that none runs
     */
    public record Workflow(
            String folder,
            String name,
            boolean converted,
            List<String> reasons,
            boolean taskGraphConverted,
            List<String> notes,
            boolean generated,
            String file) {}

    /** The totals, and each thing that was not converted with its reasons. */
    public String summary() {
        StringBuilder text = new StringBuilder();
        unreadable.forEach(message -> text.append("Not read: ").append(message).append('\n'));
        workflows.stream()
                .filter(each -> !each.converted())
                .forEach(each -> list(text, "Not converted: " + each.file(), each.reasons()));
        return text + "Converted "
                + mappings.stream().filter(Mapping::converted).count() + " of " + mappings.size() + " mappings and "
                + workflows.stream().filter(Workflow::converted).count() + " of " + workflows.size() + " workflows.\n";
    }

    /** The summary, and then the notes. */
    public String text() {
        StringBuilder text = new StringBuilder(summary());
        workflows.stream()
                .filter(each -> !each.notes().isEmpty())
                .forEach(each -> list(text, "\nBefore the first run of " + each.file(), each.notes()));
        return text.toString();
    }

    private static void list(StringBuilder text, String title, List<String> lines) {
        text.append(title).append('\n');
        lines.forEach(line -> text.append("  - ").append(line).append('\n'));
    }
}
