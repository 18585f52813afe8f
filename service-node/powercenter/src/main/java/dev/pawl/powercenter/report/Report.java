package dev.pawl.powercenter.report;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * What an import made of each mapping and workflow.
 *
 * @param unreadable a message for each file that is no export
 */
public record Report(List<Cause> causes, List<Mapping> mappings, List<Workflow> workflows, List<String> unreadable) {
    private static final int MOST_NAMED = 3;

    public Report(List<Mapping> mappings, List<Workflow> workflows, List<String> unreadable) {
        this(Causes.ranked(workflows), mappings, workflows, unreadable);
    }

    /** @param workflows the files of those that it blocks */
    public record Cause(String cause, List<String> workflows) {}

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

    /** The totals, and the causes. */
    public String summary() {
        StringBuilder text = new StringBuilder();
        unreadable.forEach(message -> text.append("Not read: ").append(message).append('\n'));

        return text + "Converted "
                + mappings.stream().filter(Mapping::converted).count() + " of " + mappings.size() + " mappings and "
                + workflows.stream().filter(Workflow::converted).count() + " of " + workflows.size() + " workflows.\n"
                + Causes.page(causes);
    }

    /** The summary, what each workflow lacks, and the notes. */
    public String text() {
        StringBuilder text = new StringBuilder(summary());
        workflows.stream()
                .filter(each -> !each.converted())
                .forEach(each -> list(text, "\nNot converted: " + each.file(), each.reasons()));
        workflows.stream()
                .filter(each -> !each.notes().isEmpty())
                .forEach(each -> list(text, "\nBefore the first run of " + each.file(), each.notes()));
        return text.toString();
    }

    /** What is said of several tasks stands once. */
    private static void list(StringBuilder text, String title, List<String> lines) {
        text.append(title).append('\n');
        Map<String, List<String>> tasks = new LinkedHashMap<>();
        for (String line : lines) {
            String said = line.replaceFirst("^[^ :]+: ", "");
            tasks.computeIfAbsent(said, none -> new ArrayList<>())
                    .add(line.substring(0, Math.max(0, line.length() - said.length() - ": ".length())));
        }
        tasks.forEach((said, names) -> text.append("  - ")
                .append(String.join(", ", names.subList(0, Math.min(MOST_NAMED, names.size()))))
                .append(names.size() > MOST_NAMED ? " and " + (names.size() - MOST_NAMED) + " more" : "")
                .append(names.get(0).isEmpty() ? "" : ": ")
                .append(said)
                .append('\n'));
    }
}
