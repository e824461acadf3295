(* As arrays.c. *)
let size = 1 lsl 20

let () =
  let table = Array.init size ref and sum = ref 0 and random = ref 1 in
  for round = int_of_string Sys.argv.(1) downto 1 do
    random := !random * 48271 mod 2147483647;
    let length = 1024 + (!random mod 64512) in
    let numbers = Array.make length 0 in
    for i = 0 to length - 1 do
      numbers.(i) <- i lxor round
    done;
    for _ = 1 to 200 do
      random := !random * 48271 mod 2147483647;
      sum := !sum + !(table.(!random mod size));
      table.(!random mod size) <- ref numbers.(!random mod length)
    done
  done;
  Printf.printf "%d\n" !sum
