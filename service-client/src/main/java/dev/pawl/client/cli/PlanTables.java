package dev.pawl.client.cli;

import dev.pawl.api.UsersText;
import dev.pawl.v1.RecoveryPlan;
import dev.pawl.v1.StartPlan;
import java.util.List;
import java.util.stream.Collectors;

/** What a start or a recovery would do. */
final class PlanTables {
    private PlanTables() {}

    static String start(StartPlan plan) {
        Table table = new Table("NAME", "TASK", "VALUE", "FROM");
        plan.getValuesList()
                .forEach(value -> table.add(
                        value.getName(),
                        value.getTask(),
                        value.getMissing() ? "(required)" : value.getSecret() ? "***" : value.getValue(),
                        value.getOrigin()));
        return (plan.getRecovers() == 0
                        ? "It would start a run of "
                        : "It would recover run " + plan.getRecovers() + " of ")
                + plan.getWorkflow() + ", with version " + plan.getFolderVersion() + " of its folder.\n" + table.or("")
                + lines("Warning: ", plan.getWarningsList());
    }

    static String recovery(RecoveryPlan plan, List<String> instead) {
        Table table = new Table("TASK", "STATUS", "ACTION", "WHY");
        plan.getStepsList()
                .forEach(step -> table.add(step.getPath(), step.getStatus(), step.getAction(), step.getReason()));
        return table + "\n" + plan.getSummary() + "\n" + lines("Warning: ", plan.getWarningsList())
                + lines("Forced: ", plan.getRisksList())
                + (instead.isEmpty() ? "" : "\nInstead:\n  " + String.join("\n  ", instead));
    }

    private static String lines(String label, List<String> texts) {
        return texts.stream()
                .map(text -> label + UsersText.oneLine(text) + "\n")
                .collect(Collectors.joining());
    }
}
