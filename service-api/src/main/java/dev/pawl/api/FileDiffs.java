package dev.pawl.api;

import com.github.difflib.DiffUtils;
import com.github.difflib.UnifiedDiffUtils;
import com.google.common.base.Strings;
import com.google.common.collect.Sets;
import dev.pawl.v1.VersionDiff;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeSet;

/** How two sets of a folder's files differ. */
public final class FileDiffs {
    private static final int CONTEXT_LINES = 3;

    private FileDiffs() {}

    /** The names stand before those of the files, in the headings. */
    public static VersionDiff between(
            String oneName, Map<String, String> one, String otherName, Map<String, String> other) {
        VersionDiff.Builder all = VersionDiff.newBuilder();
        for (String file : new TreeSet<>(Sets.union(one.keySet(), other.keySet()))) {
            String before = one.get(file);
            String after = other.get(file);
            if (!Objects.equals(before, after)) {
                List<String> lines = Strings.nullToEmpty(before).lines().toList();
                List<String> diff = UnifiedDiffUtils.generateUnifiedDiff(
                        oneName + "/" + file,
                        otherName + "/" + file,
                        lines,
                        DiffUtils.diff(lines, Strings.nullToEmpty(after).lines().toList()),
                        CONTEXT_LINES);
                all.addFilesBuilder()
                        .setName(file)
                        .setChange(before == null ? "added" : after == null ? "removed" : "changed")
                        .setDiff(diff.isEmpty() ? file + " differs only in its line ends" : String.join("\n", diff));
            }
        }
        return all.build();
    }
}
