package dev.pawl.engine;

import com.google.common.collect.Sets;
import dev.pawl.access.UserPath;
import dev.pawl.definition.Credentials;
import dev.pawl.wire.Bounds;
import dev.pawl.wire.FolderState;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Works out what each folder's work may reach, which depends on where all folders keep their passwords. */
final class FolderBounds {
    private final State state;
    private final Catalog catalog;
    private final Map<FolderState, Bounds> known = new HashMap<>();
    private Credentials ofAll = new Credentials(Set.of(), Set.of());
    private final Map<String, String> claimed = new TreeMap<>();
    private long deployments = -1;

    FolderBounds(State state, Catalog catalog) {
        this.state = state;
        this.catalog = catalog;
    }

    /** @param version the one that the work belongs to; its directories are those of the newest */
    Bounds of(FolderState version) {
        if (deployments != state.deployments()) {
            deployments = state.deployments();
            known.clear();
            ofAll = new Credentials(new TreeSet<>(), new TreeSet<>());
            state.folders().stream().map(this::credentials).forEach(each -> {
                ofAll.variables().addAll(each.variables());
                ofAll.files().addAll(each.files());
            });
            claimed.clear();
            state.folders().stream()
                    .filter(folder -> !folder.getOsUser().isEmpty())
                    .forEach(folder -> named(folder)
                            .files()
                            .forEach(file -> claimed.merge(file, folder.getOsUser(), (first, later) -> first)));
        }
        return known.computeIfAbsent(version, absent -> {
            Credentials own = credentials(version);
            FolderState newest = state.folder(version.getName()).orElse(version);
            Set<String> files = new TreeSet<>(ofAll.files());
            Stream.of(own, named(version), named(newest)).forEach(each -> files.addAll(each.files()));
            return Bounds.newBuilder()
                    .addAllDirectories(newest.getDirectoriesList())
                    .addAllPasswordFiles(files)
                    .putAllClaimedPasswordFiles(claimed)
                    .addAllOwnVariables(own.variables())
                    .addAllForeignVariables(Sets.difference(ofAll.variables(), own.variables()))
                    .build();
        });
    }

    /** @param path from the work directory */
    UserPath path(FolderState version, String osUser, String path, boolean confined) {
        String whole = path.startsWith("/") ? path : version.getWorkDir() + "/" + path;
        return new UserPath(whole, confined, osUser, version.getWorkDir(), of(version));
    }

    private Credentials named(FolderState folder) {
        return Credentials.of(catalog.folder(folder.getDigest()), folder.getWorkDir());
    }

    /** Those that hold for every folder: not what a developer of one folder has named. */
    private Credentials credentials(FolderState folder) {
        return folder.getOsUser().isEmpty()
                ? named(folder)
                : new Credentials(
                        new TreeSet<>(folder.getApprovedVariablesList()),
                        new TreeSet<>(folder.getApprovedPasswordFilesList()));
    }
}
