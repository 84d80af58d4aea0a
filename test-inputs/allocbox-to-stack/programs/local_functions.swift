// Variables captured by local functions and closures, for checking a promoted build by running it.

final class Noisy {
  let name: String
  init(_ name: String) { self.name = name }
  deinit { print("deinit", name) }
}

struct Overflow: Error {}

struct Ticket: ~Copyable {
  let number: Int
  deinit { print("ticket", number, "returned") }
}

func countCalls(_ n: Int) -> Int {
  var calls = 0
  var witness = Noisy("first")
  func fibonacci(_ k: Int) -> Int {
    calls += 1
    if calls == 5 { witness = Noisy("second") }
    return k < 2 ? k : fibonacci(k - 1) + fibonacci(k - 2)
  }
  print(fibonacci(n), witness.name)
  return calls
}

func parity(_ n: Int) -> [String] {
  var trail: [String] = []
  func isEven(_ k: Int) -> Bool {
    trail.append("even \(k)")
    return k == 0 || isOdd(k - 1)
  }
  func isOdd(_ k: Int) -> Bool {
    trail.append("odd \(k)")
    return k != 0 && isEven(k - 1)
  }
  let answer = isEven(n)
  return trail + ["\(answer)"]
}

func prefix<S: Sequence>(_ items: S, limit: Int) throws -> [S.Element] {
  var iterator = items.makeIterator()
  var taken: [S.Element] = []
  func take(_ depth: Int) throws {
    guard let item = iterator.next() else { return }
    if depth == limit { throw Overflow() }
    taken.append(item)
    try take(depth + 1)
  }
  try take(0)
  return taken
}

func everyIteration() {
  for round in 0..<3 {
    var witness = Noisy("round \(round)")
    let replace = { witness = Noisy("again \(round)") }
    let alias = replace
    if round == 1 { continue }
    alias()
    print(witness.name)
  }
}

func noncopyable() {
  var ticket = Ticket(number: 1)
  func renew(_ times: Int) {
    if times > 0 {
      ticket = Ticket(number: ticket.number + 1)
      renew(times - 1)
    }
  }
  renew(2)
  print("holding", ticket.number)
}

func makeCounter() -> () -> Int {
  var escaping = 0
  var local = 0
  func bump(_ times: Int) {
    if times > 0 {
      escaping += 1
      local += 2
      bump(times - 1)
    }
  }
  bump(3)
  print(local)
  return {
    escaping += 1
    return escaping
  }
}

func run() {
  print(countCalls(6))
  print(parity(3))
  print((try? prefix(["a", "b"], limit: 5)) ?? [], (try? prefix([Noisy("lost")], limit: 0))?.count ?? -1)
  everyIteration()
  noncopyable()
  let counter = makeCounter()
  print(counter(), counter())
}

run()
