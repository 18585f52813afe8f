package dev.pawl.access;

import com.google.common.base.Throwables;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.pawl.threads.Threads;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;

/**
 * A user of the host whom work can be done as.
 *
 * @param prefix what goes before a program, to start it as this user and with no capabilities
 * @param environment the variables that say who the user is
 * @param ids the user's, the main group's and the other groups'; none for the node's own user
 */
public record OsUser(String name, List<String> prefix, Map<String, String> environment, List<Integer> ids) {
    /** Work with files. It must start no thread, which would keep the user's rights. */
    @FunctionalInterface
    public interface FileWork<T> {
        T get() throws IOException;
    }

    public boolean isOfNode() {
        return ids.isEmpty();
    }

    /** Does the work with this user's rights to files, on a thread that ends with it. */
    public <T> T call(FileWork<T> work) throws IOException {
        if (isOfNode()) {
            return work.get();
        }
        FutureTask<T> task = new FutureTask<>(() -> {
            becomeUser();
            return work.get();
        });
        Threads.named("as-" + name).newThread(task).start();
        try {
            return Objects.requireNonNull(Uninterruptibles.getUninterruptibly(task));
        } catch (ExecutionException e) {
            Throwable cause = Objects.requireNonNull(e.getCause());
            Throwables.throwIfInstanceOf(cause, IOException.class);
            Throwables.throwIfUnchecked(cause);
            throw new IllegalStateException(cause);
        }
    }

    private void becomeUser() throws IOException {
        int[] groups = ids.stream().skip(1).mapToInt(Integer::intValue).toArray();
        boolean inGroups = Libc.syscall(Libc.SET_GROUPS, groups.length, groups) == 0;
        Libc.setfsgid(ids.get(1));
        Libc.setfsuid(ids.get(0));
        if (!inGroups || Libc.setfsgid(ids.get(1)) != ids.get(1) || Libc.setfsuid(ids.get(0)) != ids.get(0)) {
            throw new IOException("the host does not let the node use files as " + name);
        }
    }
}
