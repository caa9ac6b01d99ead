using Workerd = import "/workerd/workerd.capnp";

const config :Workerd.Config = (
  services = [
    (name = "main", worker = .worker),
    (name = "disk", disk = (writable = true)),
    (name = "internet", network = (allow = [])),
  ],
  sockets = [(name = "http", http = (), service = "main")],
);

const worker :Workerd.Worker = (
  modules = [(name = "worker.js", esModule = embed "bundle.js")],
  compatibilityDate = "2026-06-01",
  compatibilityFlags = ["nodejs_compat"],
  bindings = [
    (name = "LOADER", workerLoader = ()),
    (name = "PROJECTS", durableObjectNamespace = "Project"),
    (name = "NOTES", durableObjectNamespace = "Note"),
  ],
  durableObjectNamespaces = [
    (className = "Project", uniqueKey = "project", enableSql = true),
    (className = "Note", uniqueKey = "note", enableSql = true),
  ],
  durableObjectStorage = (localDisk = "disk"),
);
