package dev.pawl.definition;

import dev.pawl.expression.Scope;
import dev.pawl.expression.Template;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/**
 * A message to send.
 *
 * @param to each gives one address, or several with commas between them
 * @param subject empty in a notification or suspension email that leaves the wording to Pawl, as the body may be
 * @param attachments paths from the work directory
 */
public record MailTemplate(List<Template> to, Template subject, Template body, List<Template> attachments) {
    public List<String> recipients(Scope scope) {
        return to.stream()
                .flatMap(each -> Arrays.stream(each.render(scope).split("[,;]")))
                .map(String::strip)
                .filter(address -> !address.isEmpty())
                .toList();
    }

    public List<Template> templates() {
        return Stream.of(to, List.of(subject, body), attachments)
                .flatMap(List::stream)
                .toList();
    }
}
